"""Checks of a fit: influence, collinearity, normality, and the plots of residuals and terms."""
