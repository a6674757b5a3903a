"""Choosing among models: by single terms, by steps, and by cross-validation."""
