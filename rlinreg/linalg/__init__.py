"""What several models share: the triangular factor of [X y], and solving on it. Arrays only."""
