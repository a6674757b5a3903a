"""Checks of a fit: influential rows, collinearity, unequal variance, the response's scale."""
