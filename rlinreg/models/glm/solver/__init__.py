"""Fisher scoring, on arrays alone."""
