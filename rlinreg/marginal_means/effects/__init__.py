"""Effects on the response's scale, averaged over rows, after R's marginaleffects package.

responses (a model's means and their gradients) -> scenarios -> population -> requests -> averages
"""
