"""The three writers of a table of models, and the result that shows it."""
