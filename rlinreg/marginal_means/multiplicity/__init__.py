"""Many comparisons at once: the distributions of their largest statistic, and the adjustments."""
