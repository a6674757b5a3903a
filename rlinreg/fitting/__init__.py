"""A call and its data -> a recipe and rows: all that comes before a model is estimated."""
