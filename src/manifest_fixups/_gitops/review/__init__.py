"""Compares and checks the apps that a change to a repository concerns."""
