"""The commands that judge one stream."""
