"""R's `stargazer`: gather the numbers of several models, and lay them out as one table."""
