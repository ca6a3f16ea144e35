"""Reads YAML as kubectl does, and no more of it than is asked for."""
