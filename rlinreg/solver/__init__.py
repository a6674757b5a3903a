"""Design matrix -> triangular factor -> estimates. The solver sees arrays only."""
