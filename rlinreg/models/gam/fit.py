"""`gam`: read its arguments, and fit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import DataError, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import prepare
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.models.gam.bases import MOST_KNOTS
from rlinreg.models.gam.estimation import Estimation
from rlinreg.models.gam.formula import Smooths
from rlinreg.models.gam.model import AdditiveFit
from rlinreg.models.glm.families import FamilyLike, gaussian, read_family
from rlinreg.models.glm.fit import FamilySecond, names_first
from rlinreg.models.glm.notes import fraction_warnings, success_notes
from rlinreg.porting import public

Method = Literal["GCV.Cp", "REML"]

_FAILURES = {
    "did not converge": "The fit did not converge, so its numbers are not final. Try a lower k, "
    'another link, or method="REML".',
    "has infinite estimates": "The fit has infinite estimates, since it predicts some rows "
    "perfectly. Its numbers only mark where the iterations stopped. Merge levels, leave a term "
    'out, or try method="REML".',
}


@public
@names_first
def gam(
    formula: str,
    family: FamilyLike = gaussian,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    *,
    offset: Any = None,
    method: Method = "GCV.Cp",
    scale: float = 0,
    gamma: float = 1,
    sp: Any = None,
    contrasts: Any = None,
    env: Any = None,
) -> AdditiveFit:
    """Fit a generalized additive model, and choose how smooth each curve is: R's `mgcv::gam`.

    `family`, `data`, `weights`, `subset`, `na_action`, `offset`, `contrasts` and `env` are as in
    `glm`, but the data must be in memory.

    Args:
        formula: As in `glm`, with smooths such as `s(x)`, `s(x, z)` and `te(x, z)`. Each takes
            `k`, `bs` ("tp" or "cr"), `by`, `fx` and `sp`.
        method: "GCV.Cp" minimises GCV, or UBRE if the scale is known. "REML" is steadier.
        scale: A known scale, or a negative number to estimate it. With 0, the family decides.
        gamma: What a degree of freedom costs. Above 1, the curves are smoother.
        sp: A smoothing parameter for each penalty, in order or by name, or -1 to estimate it.

    Returns:
        The fit. If it did not converge, it warns, and its printouts say so.

    >>> from rlinreg import data, gam
    >>> fit = gam("mpg ~ s(wt) + hp", data=data("mtcars"), method="REML")
    >>> fit.predict({"wt": [2, 4], "hp": [100, 100]}).round(1).tolist()
    [27.3, 18.0]
    """
    return _GAM.call(formula, data, locals()).fit()


def _fit(call: Call) -> AdditiveFit:
    family = call.options["family"].family
    per_row = {name: node for name, node in call.per_row.items() if name != OUTCOMES}
    if family.name in ("binomial", "quasibinomial") and call.formula.left:
        per_row[OUTCOMES] = call.formula.left
    model = prepare(replace(call, per_row=per_row, form=FamilySecond()))
    try:
        with np.errstate(all="ignore"):
            estimation = Estimation(model, family)
            estimate, statistics = estimation.estimate(), estimation.statistics()
        if not np.isfinite([statistics.scale, estimate.edf2, estimate.root.sum()]).all():
            raise FloatingPointError
    except (np.linalg.LinAlgError, ArithmeticError):
        raise DataError(
            "The fit's numbers pass the range of floating point. Rescale the data, and look for "
            "an extreme value in it or in sp, scale or gamma."
        ) from None
    optimum, responses = estimation.optimum, estimation.problem.responses
    failure = "" if optimum.converged else "did not converge"
    failure = "has infinite estimates" if optimum.is_separated else failure
    notes = [_FAILURES[failure]] if failure else []
    for note in (*notes, *fraction_warnings(family, responses.fractions)):
        warn(note)
    notes += [*success_notes(model, responses), *_departures(estimation)]
    smooths = tuple(each.smooth for each in estimation.components)
    parts = estimate, statistics, estimation.multipliers(), failure, tuple(notes)
    return AdditiveFit.of(model, responses.tally, smooths, *parts)


def _departures(estimation: Estimation) -> Iterator[str]:
    components, responses = estimation.components, estimation.problem.responses
    if estimation.optimum.has_rival:
        yield (
            f"{estimation.criterion.method} has more than one minimum. This is the lowest that "
            "was found, and R may stop at another."
        )
    if labels := [each.smooth.label for each in components if each.has_fewer_knots]:
        yield (
            f"Past {MOST_KNOTS:,} distinct values R draws its knots at random, so its numbers "
            f"differ slightly for {listing(labels)}."
        )
    if responses.observations < responses.tally.kept:
        yield "Rows of zero weight are not counted, and place no knots. In R they do both."
    if estimation.criterion.scale and estimation.family.name in ("gaussian", "inverse.gaussian"):
        yield "The likelihood is that at the known scale. R's leaves the residuals out."
    if any(
        one.by == other.by and one.level == other.level and {*one.variables} & {*other.variables}
        for one, other in combinations((each.smooth for each in components), 2)
    ):
        yield "Smooths that share a variable are told apart by their penalties. R's may differ."
    elif estimation.aliases.size:
        yield "What an earlier term already fits is left out of a later one. R may choose others."


def _read_scale(name: str, given: Any) -> float:
    return -1.0 if isinstance(given, Real) and given < 0 else checks.non_negative(name, given)


def _read_sp(name: str, given: Any) -> list[float] | dict[str, float]:
    labels = list(given.keys()) if isinstance(given, Mapping | pd.Series) else []
    given = [given[label] for label in labels] if labels else given
    values = checks.finite_array(name, given, "a number for each penalty").ravel().tolist()
    is_labelled = labels and all(isinstance(label, str) for label in labels)
    return dict(zip(labels, values, strict=True)) if is_labelled else values


_GAM = Fitter(
    gam,
    _fit,
    options={
        "family": read_family,
        "method": partial(checks.choice, options=get_args(Method)),
        "scale": _read_scale,
        "gamma": checks.positive,
        "sp": checks.optional(_read_sp),
    },
    extension=Smooths(),
)
