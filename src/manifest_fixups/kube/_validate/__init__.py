"""What the API server accepts, on create and on update."""
