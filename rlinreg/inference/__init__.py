"""Intervals, predictions and tests, from a model's hooks. Nothing here knows any one model."""
