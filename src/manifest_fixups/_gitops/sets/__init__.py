"""Makes the Applications of an ApplicationSet."""
