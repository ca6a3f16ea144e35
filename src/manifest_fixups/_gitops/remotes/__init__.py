"""Fetches charts, repositories and files, and keeps them for later runs."""
