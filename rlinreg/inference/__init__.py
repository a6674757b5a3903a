"""What any model gets from its primitives. Nothing here knows one model from another."""
