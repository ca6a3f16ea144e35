"""The steps that give objects their namespaces and names, and what follows them there."""
