"""Finds pods, their containers' flags, and images."""
