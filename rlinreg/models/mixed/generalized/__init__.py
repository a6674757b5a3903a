"""`glmer`. Its likelihood is in `laplace.py`, and is maximised in `search.py`."""
