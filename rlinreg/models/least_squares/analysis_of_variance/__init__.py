"""Designed experiments: `aov`, and the tables and comparisons of its means."""
