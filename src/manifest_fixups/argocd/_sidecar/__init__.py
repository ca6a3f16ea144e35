"""What the sidecar's operator decides for every plugin."""
