"""The seeded tables that the jobs run on."""

import numpy as np
import pandas as pd


def plus(width: int) -> str:
    """The predictors of `numeric`, as the right side of a formula."""
    return " + ".join(f"x{number + 1}" for number in range(width))


def numeric(rows: int, width: int, seed: int = 0) -> pd.DataFrame:
    """Standard normal predictors x1, x2, ... and a linear y with standard normal noise."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(width, rows)).T
    table = pd.DataFrame(x, columns=[f"x{number + 1}" for number in range(width)])
    table["y"] = 1 + x @ np.random.default_rng(0).normal(size=width) + rng.normal(size=rows)
    return table


def with_factors(rows: int, width: int, **levels: int) -> pd.DataFrame:
    table, rng = numeric(rows, width), np.random.default_rng(1)
    for name, count in levels.items():
        codes = rng.integers(0, count, rows)
        table[name] = np.array([f"{name}{code:04}" for code in range(count)])[codes]
        table["y"] += rng.normal(size=count)[codes]
    return table


def half_noise(rows: int, width: int) -> pd.DataFrame:
    """Only the first third of the predictors matter, so that `step` has work to do."""
    table = numeric(rows, width)
    noise = np.random.default_rng(1).normal(size=rows)
    table["y"] = table.iloc[:, : width // 3].sum(axis=1) + noise
    return table


def weighted(rows: int, width: int) -> pd.DataFrame:
    return numeric(rows, width).assign(w=np.random.default_rng(1).uniform(0.5, 2, rows))


def with_gaps(rows: int, width: int) -> pd.DataFrame:
    table = numeric(rows, width)
    return table.mask(np.random.default_rng(1).random(table.shape) < 0.01)


def collinear(rows: int, width: int) -> pd.DataFrame:
    """Every predictor is nearly the first, so cross-products cannot be used."""
    table = numeric(rows, width)
    for name in table.columns[1:-1]:
        table[name] = table.x1 + 0.01 * table[name]
    return table
