"""Pairs the objects of two streams, and says how they differ."""
