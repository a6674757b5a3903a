"""Ridge regression with the conventions of R's MASS package."""
