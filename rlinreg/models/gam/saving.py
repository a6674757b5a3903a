"""What a saved additive model holds. Knots are among it, so they must not be the data."""

from dataclasses import replace
from typing import Any

import numpy as np

from rlinreg.errors import DataError, shortened
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.models.gam.bases import Basis, Plate, Spline, Tensor
from rlinreg.models.gam.model import AdditiveFit, Estimate, Statistics
from rlinreg.models.gam.smooths import Smooth
from rlinreg.models.glm.fit import FamilySecond
from rlinreg.models.glm.saving import _FAMILY
from rlinreg.saving import codecs as c
from rlinreg.saving import disclosure
from rlinreg.saving.documents import stores


def _splines(basis: Basis) -> tuple[Spline | Plate, ...]:
    return basis.margins if isinstance(basis, Tensor) else (basis,)


def _smooths(fit: AdditiveFit) -> tuple[Smooth, ...]:
    """A knot for each coefficient is the model's structure, but a knot at each row is data."""
    rows = fit.statistics.observations
    for smooth in fit.smooths:
        for each in _splines(smooth.basis):
            # Points in a plane are parts of rows, and a line's first and last knots are padding.
            is_plane = isinstance(each, Plate)
            count = each.knots.shape[-1] - 2 * (not is_plane)
            is_structure = not is_plane and count <= each.weights.shape[1] + 1
            if not is_structure and count > disclosure.most_values(rows):
                way_out = "te() in its place" if is_plane else 'bs = "cr" in it'
                raise DataError(
                    f"Saving {shortened(smooth.label)} would store {count:,} values of the data, "
                    f"which has {rows:,} rows, since a thin-plate spline has a knot at each. Fit "
                    f"with {way_out}, which needs only a few."
                )
    return fit.smooths


def _restored(model: Prepared, tally: Tally, **parts: Any) -> AdditiveFit:
    model = replace(model, call=replace(model.call, form=FamilySecond()))
    fit, variables = AdditiveFit.of(model, tally, **parts), model.recipe.further[0].design.variables
    c.require(len(fit.names) == len(fit.estimate.edf), "its coefficients are not of its terms")
    for each in fit.smooths:
        c.require({*each.variables, each.by} <= {*variables, None}, "a smooth is of no variable")
        try:
            with np.errstate(all="raise", under="ignore"):
                each.basis.at(np.zeros((len(each.variables), 1)))
        except (ValueError, LookupError, TypeError, FloatingPointError):
            raise c.Damage("a smooth's knots and weights do not agree") from None
    return fit


_MATRIX, _EACH = c.floats(None, None), c.floats("coefficients", finite=False)
_SPLINE = c.record(Spline, knots=c.floats(None), weights=_MATRIX)
_BASIS = c.tagged(
    lambda basis: type(basis).__name__.lower(),
    spline=_SPLINE,
    plate=c.record(Plate, knots=_MATRIX, weights=_MATRIX),
    tensor=c.record(Tensor, margins=c.sequence(_SPLINE), weights=_MATRIX),
)
_SMOOTH = c.record(
    Smooth,
    label=c.TEXT,
    variables=c.sequence(c.TEXT),
    by=c.optional(c.TEXT),
    level=c.optional(c.COUNT),
    basis=_BASIS,
)
stores(
    "gam",
    AdditiveFit,
    options={"family": _FAMILY.via(lambda argument: argument.family, c.same)},
    restore=_restored,
    smooths=c.sequence(_SMOOTH).of(_smooths),
    estimate=c.record(
        Estimate,
        coefficients=_EACH,
        root=c.floats("coefficients", "rank"),
        upper=c.floats("rank", "coefficients"),
        aliases=c.floats("coefficients", None),
        edf=_EACH,
        edf1=_EACH,
        edf2=c.NUMBER,
    ),
    statistics=c.record(
        Statistics,
        observations=c.POSITIVE_COUNT,
        has_known_scale=c.FLAG,
        method=c.choice(["GCV", "UBRE", "REML"]),
        steps=c.COUNT,
        scale=c.AMOUNT,
        **dict.fromkeys(["deviance", "null_deviance", "log_likelihood"], c.NUMBER),
        **dict.fromkeys(["r_squared", "score", "slope"], c.NUMBER),
    ),
    sp=c.mapping(c.AMOUNT).of("multipliers"),
    failure=c.TEXT,
    notes=c.sequence(c.TEXT),
)
