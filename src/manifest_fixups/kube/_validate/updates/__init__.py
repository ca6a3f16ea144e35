"""What the API server makes of an update."""
