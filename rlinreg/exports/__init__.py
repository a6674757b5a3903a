"""The public names, by chapter."""
