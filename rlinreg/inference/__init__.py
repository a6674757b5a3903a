"""What any model gets from its hooks. Nothing here knows one model from another."""
