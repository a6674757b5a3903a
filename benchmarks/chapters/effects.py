"""Average effects, with the fit that they start from."""

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import on_table
from benchmarks.job import Job, R

# marginaleffects 0.32 moves the knots of a GLM's spline, and so gets its slope wrong.
_FORMULA = "y ~ age * dose + I(age^2)"


def _trial(rows: int = 200_000) -> pd.DataFrame:
    draw = np.random.default_rng(1)
    age, dose = draw.uniform(20, 80, rows), draw.normal(size=rows)
    chance = 1 / (1 + np.exp(1 - age / 50 - dose / 2))
    columns = {"age": age, "dose": dose, "arm": draw.choice([*"abc"], rows)}
    return pd.DataFrame(columns | {"y": draw.binomial(1, chance)})


def _job(function: str, options: dict[str, str]) -> Job:
    arguments = "".join(f', {name} = "{value}"' for name, value in options.items())
    average = getattr(r, function)
    return Job(
        f"`{function}` of a logit with an interaction, 200,000 rows",
        _trial,
        on_table(lambda d: average(r.glm(_FORMULA, r.binomial, d), **options)["estimate"]),
        {
            "R": R(
                f"{function}(glm({_FORMULA}, binomial, d){arguments})$estimate",
                "library(marginaleffects)",
            )
        },
    )


JOBS = [
    _job("avg_slopes", {"variables": "age"}),
    _job("avg_comparisons", {"variables": "dose"}),
    _job("avg_predictions", {"by": "arm"}),
]
