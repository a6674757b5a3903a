"""Gradient descent, as courses teach it."""
