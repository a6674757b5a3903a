"""Restricted likelihoods, which compare only with those of the same fixed effects."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from rlinreg.errors import warn
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.nested import lrtest
from rlinreg.interface.dispatch import around, hook
from rlinreg.interface.hooks import coefficient_names
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import least_squares

REFITTED = "The fits were made again by ML, since their restricted likelihoods cannot be compared."


@hook
def is_restricted(fit: Any) -> bool:
    """Whether its `logLik` is that of REML."""
    return False


@hook
def by_ml(fit: Any) -> Any:
    """The same model, fitted by maximum likelihood."""
    return fit


def _have_one_restriction(fits: Sequence[Any]) -> bool:
    if not all(map(is_restricted, fits)):
        return not any(map(is_restricted, fits))
    if len({frozenset(coefficient_names(fit)) for fit in fits}) > 1:
        return False
    # The determinant tells apart two codings whose columns have the same names.
    held = [fit for fit in fits if fit.rows.are_in_memory]
    uppers = (least_squares(reduce_rows(fit).triangle, fit.tolerances).upper for fit in held)
    volumes = [np.log(np.abs(upper.diagonal())).sum() for upper in uppers]
    return all(abs(each - volumes[0]) < 1e-8 for each in volumes)


def comparable(fits: Sequence[Any]) -> tuple[Sequence[Any], list[str]]:
    """The fits or, if their likelihoods are of different things, their fits by ML and a note."""
    return (fits, []) if _have_one_restriction(fits) else ([*map(by_ml, fits)], [REFITTED])


@around(lrtest, Model)
def _lrtest(method: Callable[..., Any], fit: Model, /, *others: Any, **options: Any) -> Any:
    # With no others, the fit is compared with one that has no terms.
    fits, notes = comparable([fit, *(others or [None])])
    return method(*fits[: 1 + len(others)], **options).noting(*notes)


def _criterion(name: str, method: Callable[..., Any], /, *fits: Any, **options: Any) -> Any:
    values = method(*fits, **options)
    if fits[1:] and not _have_one_restriction(fits):
        warn(
            f"The {name} of a fit by REML compares only with that of another with the same fixed "
            "effects. Fit them by maximum likelihood, or use anova()."
        )
    return values


around(AIC, Model)(partial(_criterion, "AIC"))
around(BIC, Model)(partial(_criterion, "BIC"))
