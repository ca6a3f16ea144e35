"""The step that changes images."""
