"""The families, and the measures by which held-out rows are scored."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from rlinreg.arrays import Floats
from rlinreg.inference.links import Curve
from rlinreg.models.glmnet.solver.deviance import BINOMIAL, POISSON, Canonical

FamilyName = Literal["gaussian", "binomial", "poisson"]

# R keeps a held-out probability this far from 0 and 1.
_LARGEST_LOGIT = -logit(1e-5)
_TIED = 1e-14


class Measure(NamedTuple):
    """`loss` scores a column of responses against linear predictors. AUC has none for one row."""

    title: str
    loss: Callable[[Floats, Floats], Floats] | None


class Family(NamedTuple):
    """The first of the `measures` is the default. `link` names the only link that is fitted."""

    link: str
    mean: Curve
    likelihood: Canonical | None
    measures: dict[str, Measure]
    is_object: bool = False


def _errors(power: int, mean: Curve, classes: int, y: Floats, eta: Floats) -> Floats:
    return classes * np.abs(y - mean(eta)) ** power


def _error_measures(mean: Curve, classes: int = 1) -> dict[str, Measure]:
    """R adds up the errors in the probabilities of both classes."""
    return {
        "mse": Measure("Mean-Squared Error", partial(_errors, 2, mean, classes)),
        "mae": Measure("Mean Absolute Error", partial(_errors, 1, mean, classes)),
    }


def _clipped_deviance(y: Floats, eta: Floats) -> Floats:
    return BINOMIAL.deviances(y, eta.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT))


def _misclassified(y: Floats, eta: Floats) -> Floats:
    return np.where(eta > 0, 1 - y, y)


def area_under_curve(y: Floats, eta: Floats, weights: Floats) -> Floats:
    """For each column, the chance that a success outscores a failure, with a tie as half."""
    areas = np.empty(eta.shape[1])
    for at, scores in enumerate(eta.T):
        order = scores.argsort()
        # A matrix product may round equal rows differently.
        ranks = np.cumsum(np.diff(scores[order], prepend=-np.inf) > _TIED * np.abs(scores).max())
        wins, losses = (np.bincount(ranks, (weights * share)[order]) for share in (y, 1 - y))
        pairs = wins.sum() * losses.sum()
        areas[at] = wins @ (losses.cumsum() - losses / 2) / pairs if pairs else np.nan
    return areas


CLIPPED_DEVIANCE = Measure("Binomial Deviance", _clipped_deviance)
_SQUARES = _error_measures(np.asarray)
FAMILIES = {
    "gaussian": Family(
        "identity",
        np.asarray,
        None,
        _SQUARES | {"deviance": _SQUARES["mse"]._replace(title="Mean-squared Error")},
    ),
    "binomial": Family(
        "logit",
        expit,
        BINOMIAL,
        {
            "deviance": Measure("Binomial Deviance", BINOMIAL.deviances),
            "class": Measure("Misclassification Error", _misclassified),
            "auc": Measure("AUC", None),
            **_error_measures(expit, classes=2),
        },
    ),
    "poisson": Family(
        "log",
        np.exp,
        POISSON,
        {"deviance": Measure("Poisson Deviance", POISSON.deviances)} | _error_measures(np.exp),
    ),
}


def _as_object(family: Family) -> Family:
    """Given a family object and not a name, R's glmnet has other conventions."""
    deviance = {"deviance": family.measures["deviance"]._replace(title="GLM Deviance")}
    measures = deviance | family.measures | deviance | _error_measures(family.mean)
    return family._replace(measures=measures, is_object=True)


FAMILIES |= {f"{name}()": _as_object(family) for name, family in FAMILIES.items()}
