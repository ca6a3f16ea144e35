"""Makes a copy of a stream that can live beside the original."""
