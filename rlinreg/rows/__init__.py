"""The rows of a model, behind one interface whether they are in memory or on Dask."""
