"""Plain values: paths, pointers, comparing, and aligning lists."""
