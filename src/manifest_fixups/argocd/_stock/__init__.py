"""Our own plugin."""
