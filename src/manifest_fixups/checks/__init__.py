"""The rules of `check`, a file for each topic. They use public names only."""
