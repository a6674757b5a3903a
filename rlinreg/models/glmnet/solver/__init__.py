"""The path of an elastic net, on arrays alone."""
