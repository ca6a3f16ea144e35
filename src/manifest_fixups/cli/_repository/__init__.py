"""The commands for a whole repository."""
