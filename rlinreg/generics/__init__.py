"""What models have in common: the one way to dispatch, the generics, and the base class."""
