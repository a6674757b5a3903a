"""Fixed and random effects, on arrays alone."""
