"""The likelihood of a linear mixed model, and its maximum. It sees only arrays."""
