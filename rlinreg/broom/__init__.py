"""Results as tidy tables, with the column names of R's broom."""
