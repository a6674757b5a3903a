"""The statistics around a fit: distributions, summaries of data, and the classical tests."""
