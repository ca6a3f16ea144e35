"""The built-in rules, with a file for each topic."""
