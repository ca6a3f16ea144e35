"""Whether a kind lives in a namespace."""
