"""What the objects of a stream name, select and make."""
