"""JSON patches, strategic merges, and changes to pods."""
