"""Formula text -> syntax tree -> terms. Nothing here sees data."""
