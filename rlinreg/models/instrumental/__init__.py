"""Regression with instrumental variables."""
