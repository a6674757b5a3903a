"""Covariances that allow for heteroskedasticity, clusters or autocorrelation."""
