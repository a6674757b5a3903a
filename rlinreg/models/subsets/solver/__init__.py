"""The searches for subsets, on the triangular factor alone."""
