"""A request and its data -> a fit, whether the rows are in memory or in partitions."""
