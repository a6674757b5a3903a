"""What a job is, and the two usual kinds: making a fit, and using one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd

import rlinreg as r
from benchmarks import contenders
from benchmarks.contenders import Contender, Use, on_fit

MakeTable = Callable[[], pd.DataFrame]


class R(NamedTuple):
    """A peer in R, which sees the table as `d`. Code that ends in NULL has no answer to compare."""

    code: str
    setup: str = "NULL"

    def answering(self, converged: str) -> "R":
        """The same code is timed, but the answer is that of other code, which is run once."""
        return R(f"{self.code}; converged", f"{self.setup}; converged <- {converged}")


Peers = dict[str, Contender | R]


class Job(NamedTuple):
    """Answers agree if they are within a millionth of their size, plus the `tolerance`."""

    name: str
    table: MakeTable
    ours: Contender
    peers: Peers
    tolerance: float = 1e-9


def fitting(
    name: str,
    table: MakeTable,
    formula: str,
    *,
    spelled_out: str | None = None,
    weights: str | None = None,
    only_r: bool = False,
    more_peers: Peers | None = None,
) -> Job:
    """From the table and the formula to the estimates with their standard errors.

    `spelled_out` is the formula without `.`, for the peers that cannot read that.
    """
    lm_weights = f", weights = {weights}" if weights else ""
    lm_call = f"lm({formula}, d{lm_weights})"
    peers: Peers = {"R": R(f"coef(summary({lm_call}))[, 1:2]", "library(splines)")}
    if not only_r:
        peers |= _other_fitters(spelled_out or formula, weights)
    peers |= more_peers or {}
    return Job(name, table, partial(contenders.lm, formula, weights), peers)


def _other_fitters(formula: str, weights: str | None) -> Peers:
    options = "vcov = 'iid', nthreads = threads, notes = FALSE"
    if weights:
        options += f", weights = ~{weights}"
    return {
        "fixest": R(f"coeftable(feols({formula}, d, {options}))[, 1:2]", "library(fixest)"),
        "pyfixest": partial(contenders.pyfixest, formula, weights),
        "statsmodels": partial(contenders.statsmodels, formula, weights),
    }


def of_fit(
    name: str,
    table: MakeTable,
    formula: str,
    *,
    ours: Use,
    in_r: R,
    statsmodels: Use | None = None,
    rows: int | None = None,
) -> Job:
    """Something done with a fit that is already made, and with its first `rows` as new data."""
    setup = f"{in_r.setup}; fit <- lm({formula}, d); new <- head(d, {rows or 'nrow(d)'})"
    peers: Peers = {"R": R(in_r.code, setup)}
    if statsmodels:
        peers["statsmodels"] = on_fit(contenders.statsmodels_fit, formula, statsmodels, rows)
    return Job(name, table, on_fit(r.lm, formula, ours, rows), peers)
