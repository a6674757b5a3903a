"""Generalized additive models, after Wood (2017), *Generalized Additive Models*, 2nd edition.

Read `fit.py` first. `formula`, `bases` and `smooths` make the columns and their penalties,
`penalised`, `criteria` and `search` find the estimates, and the other modules report them.
"""

from rlinreg.models.gam import effects, methods, plotting, saving, summary  # noqa: F401
