"""Read the arguments that `glmnet` and `cv_glmnet` share."""

from typing import Any, get_args

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.fitting.call import Reader
from rlinreg.fitting.preparation import Prepared
from rlinreg.models.glmnet.families import FAMILIES, FamilyName
from rlinreg.models.glmnet.solver.elastic_net import Settings
from rlinreg.selection.penalties import check_path_size, read_penalties


def _read_family(name: str, given: Any) -> str:
    """A key of `FAMILIES`. One of `glm`'s families, or its function, is known by name and link."""
    if isinstance(given, str) and given in FAMILIES:
        return given
    names = get_args(FamilyName)
    family = given() if callable(given) and getattr(given, "__name__", "") in names else given
    if not hasattr(family, "link"):
        return checks.choice(name, getattr(given, "__name__", given), names)
    if family.family not in names or family.link != FAMILIES[family.family].link:
        raise RlinregError(
            f"{name} must be gaussian, binomial or poisson with its default link, not "
            f"{family.family} with the {family.link} link. glm() fits that with no penalty."
        )
    return f"{family.family}()"


def _read_alpha(name: str, given: Any) -> float:
    if checks.non_negative(name, given) > 1:
        raise checks.refusal(name, "from 0, for ridge, to 1, for the lasso", given)
    return float(given)


def _read_lambdas(name: str, given: Any) -> Floats | None:
    return None if given is None else -np.sort(-read_penalties(name, given))


def _read_factors(name: str, given: Any) -> Floats | dict[str, float] | None:
    if given is None:
        return None
    if isinstance(given, pd.Series) and not pd.api.types.is_integer_dtype(given.index):
        given = given.to_dict()
    is_named = isinstance(given, dict)
    wanted = "numbers, 0 or more: one for each predictor, or a dict of them by name"
    factors = checks.float_array(name, list(given.values()) if is_named else given, wanted)
    if factors.ndim > 1 or not (factors >= 0).all():
        raise RlinregError(f"{name} must be {wanted}.")
    return dict(zip(map(str, given), factors.tolist(), strict=True)) if is_named else factors


OPTIONS: dict[str, Reader] = {
    "family": _read_family,
    "alpha": _read_alpha,
    "nlambda": lambda name, given: checks.count(name, given, 1, limits.PENALTIES),
    "lambda_min_ratio": checks.optional(checks.proportion),
    "lambda_": _read_lambdas,
    "standardize": checks.flag,
    "intercept": checks.flag,
    "penalty_factor": _read_factors,
    "thresh": checks.positive,
    "maxit": checks.positive,
}


def settings_of(model: Prepared) -> Settings:
    options = model.call.options
    lambdas, count = options["lambda_"], options["nlambda"]
    check_path_size(count if lambdas is None else len(lambdas), model.design.width)
    return Settings(
        options["alpha"],
        _factors(options["penalty_factor"], model.design.names[1:]),
        options["standardize"],
        options["intercept"] and model.recipe.terms.intercept,
        lambdas,
        count,
        options["lambda_min_ratio"],
        FAMILIES[options["family"]].is_object,
    )


def _factors(given: Floats | dict[str, float] | None, names: pd.Index) -> Floats:
    if given is None:
        return np.ones(len(names))
    if isinstance(given, dict):
        for name in (name for name in given if name not in names):
            advice = suggestion(name, names) or f" They are {listing(names)}."
            raise RlinregError(f"penalty_factor names {name!r}, which is no predictor.{advice}")
        given = np.array([given.get(name, 1.0) for name in names])
    if len(given) != len(names):
        raise RlinregError(
            f"penalty_factor has {len(given):,} values, and needs one for each of the "
            f"{len(names):,} predictors: {listing(names)}."
        )
    if not given.any():
        raise RlinregError("Every penalty_factor is 0. For no penalty, use lambda_=0, lm or glm.")
    return given
