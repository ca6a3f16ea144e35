"""What stands between a valid object and its storage."""
