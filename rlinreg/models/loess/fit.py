"""`loess`, and the fit that it makes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block
from rlinreg.display.numbers import format_number, format_significant
from rlinreg.errors import DataError, FormulaError, listing
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import prepare
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.model import Model
from rlinreg.models.loess.solver import Smoother
from rlinreg.porting import public

# The exact trace takes time as the square of the rows.
MOST_EXACT_ROWS = 50_000


class Statistics(NamedTuple):
    enp: float
    s: float
    one_delta: float
    two_delta: float
    trace_hat: float


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(Model):
    """What `loess` returns.

    It has R's `x`, `y`, `n`, `enp`, `s`, `one_delta`, `two_delta`, `trace_hat`,
    `fitted` and `residuals`.
    """

    title = "a loess fit"
    advice = "It is a surface through the rows, and has no coefficients."

    # What each predictor is divided by.
    divisor: Floats
    y: Floats
    prior: Smoother
    final: Smoother

    x = property(lambda fit: fit.model[list(fit.design.variables)].squeeze(axis=1))
    n = property(lambda fit: len(fit.y))
    enp = property(lambda fit: fit.statistics().enp)
    s = property(lambda fit: fit.statistics().s)
    one_delta = property(lambda fit: fit.statistics().one_delta)
    two_delta = property(lambda fit: fit.statistics().two_delta)
    trace_hat = property(lambda fit: fit.statistics().trace_hat)
    fitted = property(lambda fit: fit.fitted_values)

    def surface(self) -> Any:
        return self.cached("surface", lambda: self.final.fit(self.y))

    def at(self, frame: ModelFrame, errors: bool = False) -> Floats:
        new = _predictors(frame) / self.divisor
        if not errors:
            return self.final.predict(self.surface(), self.y, new)
        # As in R, the robustness weights enter only the errors of a direct surface.
        smoother = self.final if self.final.surface == "direct" else self.prior
        return self.s * smoother.errors(new, self.prior.weights)

    def statistics(self) -> Statistics:
        """They take far longer than the surface, and so wait until they are asked for."""
        return self.cached("statistics", self._statistics)

    def _statistics(self) -> Statistics:
        found = self.prior.fit(self.y, "exact" if self.n <= MOST_EXACT_ROWS else "approximate")
        of, weights = found.outputs, self.prior.weights
        residuals = self.y - of.fitted_values
        if self.call.options["family"] == "symmetric":
            fitted, biweights = self.surface().outputs.fitted_values, self.final.weights / weights
            residuals = self.prior.pseudo_residuals(self.y, fitted, biweights)
        norm = float(np.hypot.reduce(np.sqrt(weights) * residuals))
        s = norm / math.sqrt(of.one_delta) if of.one_delta > 0 else math.nan
        return Statistics(of.enp, s, of.one_delta, of.two_delta, of.trace_hat)

    def _blocks(self) -> list[Block]:
        scale = "Standard Error" if self.call.options["family"] == "gaussian" else "Scale Estimate"
        return [
            f"Call:\n{wrapped(str(self.call))}\n",
            f"Number of Observations: {self.n} ",
            f"Equivalent Number of Parameters: {format_number(round(self.enp, 2))} ",
            f"Residual {scale}: {format_significant(self.s, 4)} ",
        ]


@public
def loess(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    *,
    span: float = 0.75,
    degree: int = 2,
    normalize: bool = True,
    family: Literal["gaussian", "symmetric"] = "gaussian",
    surface: Literal["interpolate", "direct"] = "interpolate",
    iterations: int = 4,
    control: Mapping[str, Any] | None = None,
    env: Any = None,
) -> LoessFit:
    """Fit a surface in up to four numeric predictors by local regression: R's `loess`.

    `formula`, `data`, `weights`, `subset`, `na_action` and `env` are as in `lm`, but the data must
    be in memory.

    Args:
        span: The share of the rows in each neighbourhood, at most 1.
        degree: Of the local polynomials: 0, 1 or 2.
        normalize: Whether to divide several predictors by their 10% trimmed standard deviations.
        family: "symmetric" resists outliers, by Tukey's biweight.
        surface: "direct" fits at every point, and so can predict outside the data.
        iterations: How many fits "symmetric" makes.
        control: A dict with `surface` and `iterations`, as R's `loess.control` makes.

    Returns:
        The fit.

    >>> from rlinreg import data, loess, predict
    >>> predict(loess("dist ~ speed", data("cars")), {"speed": [10, 21]}).round(2).tolist()
    [21.87, 61.96]
    """
    return _LOESS.call(formula, data, locals() | _read_control(control)).fit()


def _read_control(control: Any) -> dict[str, Any]:
    usual = {"statistics": "approximate", "trace.hat": "exact", "cell": 0.2, "iterTrace": False}
    if not isinstance(control, Mapping | None):
        raise checks.refusal("control", 'a dict, such as {"surface": "direct"}', control)
    changed = {
        key: each for key, each in (control or {}).items() if (key, each) not in usual.items()
    }
    if strays := changed.keys() - {"surface", "iterations"}:
        raise DataError(f"control can change surface and iterations, but not {listing(strays)}.")
    return changed


def _predictors(frame: ModelFrame) -> Floats:
    return np.column_stack([value.data for value in frame.predictors.values()])


def fit_locally(call: Call) -> LoessFit:
    model, options = prepare(call), call.options
    frame, variables = model.rows.whole("loess()"), model.design.variables
    is_numeric = variables and not any(each.levels for each in variables.values())
    is_plain = is_numeric and frame.offset is None and variables.keys() == frame.predictors.keys()
    if not is_plain or (x := _predictors(frame)).shape[1] > 4:
        raise FormulaError("loess() takes one to four numeric predictors, and no factor or offset.")
    assert frame.response is not None
    weights = np.ones(frame.size) if frame.weights is None else frame.weights
    x, y, weights = x[weights > 0], frame.response[weights > 0], weights[weights > 0]
    if not len(y) or not np.ptp(x, axis=0).all():
        raise DataError("A predictor has just one value in the rows that have weight. Drop it.")
    # A power of 2 keeps squared distances in range, and changes no digit.
    divisor = np.full(x.shape[1], np.ldexp(1.0, np.frexp(np.ptp(x, axis=0).max())[1] - 1))
    if options["normalize"] and x.shape[1] > 1:
        trim = math.ceil(0.1 * len(y))
        middle = np.sort(x, axis=0)[trim:-trim]
        if len(middle) < 2 or not (ranges := np.ptp(middle, axis=0)).all():
            raise DataError("A predictor has one value in most rows. Pass normalize=False.")
        divisor = (middle / ranges).std(axis=0, ddof=1) * ranges
    prior = Smoother(x / divisor, weights, options["span"], options["degree"], options["surface"])
    final = prior.robust(y, options["iterations"] if options["family"] == "symmetric" else 1)
    fit = LoessFit.of(model, frame.tally, divisor, y, prior, final)
    fit.surface()
    return fit


def _read_span(name: str, given: Any) -> float:
    if checks.positive(name, given) > 1:
        raise checks.refusal(name, "a share of the rows, at most 1", given)
    return float(given)


_LOESS = Fitter(
    loess,
    fit_locally,
    options={
        "span": _read_span,
        "degree": partial(checks.count, lowest=0, highest=2),
        "normalize": checks.flag,
        "family": partial(checks.choice, options=("gaussian", "symmetric")),
        "surface": partial(checks.choice, options=("interpolate", "direct")),
        "iterations": partial(checks.count, lowest=1, highest=100),
    },
    handled=("control",),
)
