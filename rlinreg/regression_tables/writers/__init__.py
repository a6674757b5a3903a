"""A table of models, as plain data, and its three writers."""
