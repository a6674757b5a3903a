"""Checks of what least squares assumes: constant variance, independence and linearity."""
