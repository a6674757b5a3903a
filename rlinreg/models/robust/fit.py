"""`rlm`, and the fit that it makes."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import regressors
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, named_vector_text
from rlinreg.display.numbers import format_significant
from rlinreg.display.summary import missingness_lines
from rlinreg.errors import DataError, LimitError, RlinregError, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import Reduced, reduce_rows
from rlinreg.fitting.start import Start, matched_start, read_start
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.extractors import response_residuals, weights
from rlinreg.interface import hooks
from rlinreg.interface.model import Model, Regression
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.models.robust.psi import psi_bisquare, psi_hampel, psi_huber
from rlinreg.models.robust.solver import Problem, least_trimmed_squares, solve
from rlinreg.porting import public
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import PerRow

if TYPE_CHECKING:
    from rlinreg.models.robust.summary import RobustSummary

Psi = Callable[..., Floats]
PsiName = Literal["psi.huber", "psi.hampel", "psi.bisquare"]
ScaleEstimate = Literal["MAD", "Huber", "proposal 2"]
WeightMethod = Literal["inv.var", "case"]
_PSI = dict[str, Psi](zip(get_args(PsiName), (psi_huber, psi_hampel, psi_bisquare), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class RobustFit(Regression):
    """What `rlm` returns.

    It has R's fields `coefficients` (or `coef`), `residuals`, `fitted_values`, `w`, `s`, `wresid`,
    `weights`, `psi`, `k2`, `rank`, `converged` and `conv`, the change in each of R's iterations.
    """

    title = "a robust fit"

    reduced: Reduced
    # The factor of the design under the prior weights, with the robust estimates and their RSS.
    solution: LeastSquares
    # What residuals are divided by. It is `s`, or just above rounding error where that is 0.
    unit: float
    s: float
    stddev: float
    conv: Floats
    converged: bool
    r_stops_short: bool

    @property
    def w(self) -> pd.Series:
        """Each row's robustness weight, times its case weight if it has one."""
        weigher = self.weigher()
        return self.rows.per_row(weigher.working if weigher.by_case else weigher.robustness)

    @property
    def wresid(self) -> pd.Series:
        """The residuals, times the roots of any inverse-variance weights."""
        return self.rows.per_row(self.weigher().residuals)

    @property
    def weights(self) -> PerRow | None:
        """The same as `weights(fit)`."""
        return weights(self)

    @property
    def psi(self) -> Psi:
        """The psi function, with its constants."""
        return _tuned(self.call.options)

    @property
    def k2(self) -> float:
        return self.call.options["k2"]

    @property
    def rank(self) -> int:
        return len(self.solution.kept)

    @property
    def df_residual(self) -> int:
        """The rows less the rank."""
        return self.reduced.triangle.observations - self.rank

    @property
    def df_cases(self) -> float:
        """The cases less the rank, where a case weight counts as so many rows."""
        return self.reduced.triangle.weight - self.rank if by_case(self.call) else self.df_residual

    def weigher(self) -> "Weigher":
        return Weigher(hooks.mean_function(self), self.psi, self.unit, by_case(self.call))

    def _blocks(self) -> list[Block]:
        rows, steps = self.reduced.triangle.observations, f"{len(self.conv)} iterations"
        return [
            "Call:",
            wrapped(str(self.call)),
            f"Converged in {steps}" if self.converged else f"Ran {steps} without convergence",
            "\nCoefficients:",
            named_vector_text(self.design.names, self.solution.coefficients),
            f"\nDegrees of freedom: {rows} total; {self.df_residual} residual",
            *missingness_lines(self.tally.dropped),
            f"Scale estimate: {format_significant(self.s, 3)} ",
        ]

    if TYPE_CHECKING:

        def summary(
            self,
            method: Literal["XtX", "XtWX"] = "XtX",
            correlation: bool = False,
            **covariance: Any,
        ) -> "RobustSummary": ...


@dataclass(frozen=True)
class Weigher:
    """The fit's functions of a frame. Unlike the fit, it holds no rows."""

    means: OfFrame[Floats]
    psi: Psi
    unit: float
    by_case: bool

    def pearson(self, frame: ModelFrame) -> Floats:
        raw = response_residuals(self.means, frame)
        return raw if frame.weights is None else raw * np.sqrt(frame.weights)

    def residuals(self, frame: ModelFrame) -> Floats:
        """Those that have one variance."""
        return response_residuals(self.means, frame) if self.by_case else self.pearson(frame)

    def robustness(self, frame: ModelFrame, deriv: int = 0) -> Floats:
        return self.psi(self.residuals(frame) / self.unit, deriv=deriv)

    def working(self, frame: ModelFrame, deriv: int = 0) -> Floats:
        """The robustness weights, or psi's derivative, times the prior weights."""
        return self.robustness(frame, deriv) * (1 if frame.weights is None else frame.weights)


def by_case(call: Call) -> bool:
    return call.options["wt_method"] == "case"


@public
def rlm(
    formula: str,
    data: Any = None,
    weights: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction = "omit",
    method: Literal["M"] = "M",
    wt_method: WeightMethod = "inv.var",
    psi: PsiName | Psi = "psi.huber",
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    scale_est: ScaleEstimate = "MAD",
    k2: float = 1.345,
    init: Any = "ls",
    seed: int = 0,
    maxit: int = 20,
    acc: float = 1e-4,
    offset: Any = None,
    contrasts: Any = None,
    env: Any = None,
) -> RobustFit:
    """Fit a linear model by M-estimation, which resists outliers in the response: R's `MASS::rlm`.

    `formula`, `data`, `weights`, `subset`, `na_action`, `offset`, `contrasts` and `env` are as in
    `lm`, but the data must be in memory.

    Args:
        method: Only "M". R's "MM" is not included.
        wt_method: Whether weights are inverse variances, or count cases.
        psi: `psi_huber`, `psi_hampel` or `psi_bisquare`, or its name in R, such as "psi.bisquare".
        k: Huber's constant, by default 1.345.
        a: Hampel's first constant, by default 2.
        b: Hampel's second, by default 4.
        c: Hampel's third, by default 8, or the bisquare's, by default 4.685.
        scale_est: The median absolute residual, or under either name Huber's proposal 2.
        k2: The constant of proposal 2.
        init: The start: "ls" for least squares, "lts" for least trimmed squares, coefficients, or
            a fit. Labelled coefficients are matched by name.
        seed: For the samples that "lts" draws.
        maxit: The most iterations in which to reach `acc`.
        acc: The relative change of the residuals at which R stops. The iterations are counted up
            to there, and then go on to the solution.

    Returns:
        The fit. If it did not converge, it warns, and its printouts say so.

    >>> from rlinreg import data, rlm
    >>> fit = rlm("stack.loss ~ .", data("stackloss"))
    >>> round(fit.s, 2), fit.w.nsmallest(2).round(2).to_dict()
    (2.44, {21: 0.37, 4: 0.5})
    """
    return _RLM.call(formula, data, locals()).fit()


def fit_robustly(call: Call) -> RobustFit:
    options, model = call.options, prepare(call)
    frame = model.rows.whole("rlm()")
    reduced = reduce_rows(model)
    plain = least_squares(reduced.triangle, model.tolerances)
    problem = _problem(model, frame, plain)
    start = _start(model, problem, plain)
    path, last = solve(problem, start, plain.upper, options["maxit"], options["acc"])

    coefficients = plain.coefficients.copy()
    coefficients[plain.kept] = last.coefficients
    rss = problem.total(problem.residuals(last.coefficients) ** 2)
    # R's numbers count as different from their third digit on.
    errors = last.scale * column_norms(plain.covariance_root.T)
    gaps = np.abs(path[-1].coefficients - last.coefficients)
    stops_short = (gaps > 1e-3 * np.maximum(np.abs(last.coefficients), errors)).any()
    if problem.k2 and not last.is_exact:
        # R also stops at a start whose median residual is 0.
        stops_short |= problem.scale(problem.residuals(start), None) < 1e-9 * last.scale
    fit = RobustFit.of(
        model,
        reduced.tally,
        reduced,
        replace(plain, coefficients=coefficients, rss=rss),
        unit=last.scale,
        s=0.0 if last.is_exact else last.scale,
        stddev=problem.stddev(last),
        conv=np.array([step.change for step in path if not step.is_exact]),
        converged=last.is_solution,
        r_stops_short=bool(stops_short or abs(path[-1].scale / last.scale - 1) > 1e-3),
    )
    if not fit.converged:
        warn(hooks.notes(fit)[0])
    return fit


def _problem(model: Prepared, frame: ModelFrame, plain: LeastSquares) -> Problem:
    """The columns that are not aliased, on the rows that have weight."""
    options, rank, prior = model.call.options, len(plain.kept), frame.weights
    if frame.size * rank > CELLS:
        raise LimitError(
            f"rlm() holds the whole design, and {frame.size:,} x {rank:,} numbers are past the "
            f"limit of {CELLS:,}. Use fewer rows or terms."
        )
    assert frame.response is not None
    x = regressors(model.design, frame).select(plain.kept.tolist()).read()
    y = frame.response if frame.offset is None else frame.response - frame.offset
    if prior is not None and not prior.all():
        x, y, prior = np.asfortranarray(x[prior > 0]), y[prior > 0], prior[prior > 0]
    if prior is not None and not by_case(model.call):
        x, y, prior = x * np.sqrt(prior)[:, None], y * np.sqrt(prior), None
    if prior is not None and prior.sum() <= rank:
        raise DataError(
            f"Case weights count rows, and these add up to {prior.sum():g}, too few for {rank:,} "
            'coefficients. Give counts, or use wt_method="inv.var".'
        )
    k2 = None if options["scale_est"] == "MAD" else options["k2"]
    return Problem(x, y, prior, _tuned(options), k2)


def _start(model: Prepared, problem: Problem, plain: LeastSquares) -> Floats:
    init = model.call.options["init"]
    if not isinstance(init, str):
        return matched_start("init", init, model.design.names)[plain.kept]
    if init == "ls":
        return plain.coefficients[plain.kept]
    return least_trimmed_squares(problem, plain.upper, model.call.options["seed"])


def _tuned(options: Mapping[str, Any]) -> Psi:
    psi = _PSI[options["psi"]]
    constants = {name: options[name] for name in "kabc" if options[name] is not None}
    if constants and (strays := constants.keys() - inspect.signature(psi).parameters.keys()):
        raise RlinregError(f"{options['psi']} has no constant {listing(sorted(strays))}. Omit it.")
    return partial(psi, **constants)


def _read_psi(name: str, given: Any) -> str:
    named = next((key for key, psi in _PSI.items() if psi is given), given)
    return checks.choice(name, named, _PSI)


def _read_init(name: str, given: Any) -> str | Start:
    if isinstance(given, str):
        return checks.choice(name, given, ("ls", "lts"))
    return read_start(name, given.coefficients if isinstance(given, Model) else given)


def _read_method(name: str, given: Any) -> str:
    if isinstance(given, str) and given == "MM":
        raise RlinregError(
            'method="MM" is not included. To resist outliers among the predictors, pass '
            'psi="psi.bisquare" and init="lts".'
        )
    return checks.choice(name, given, ("M",))


_RLM = Fitter(
    rlm,
    fit_robustly,
    options={
        "method": _read_method,
        "wt_method": partial(checks.choice, options=get_args(WeightMethod)),
        "psi": _read_psi,
        **dict.fromkeys("kabc", checks.optional(checks.positive)),
        "scale_est": partial(checks.choice, options=get_args(ScaleEstimate)),
        "k2": checks.positive,
        "init": _read_init,
        "seed": partial(checks.count, lowest=0, highest=2**32),
        "maxit": partial(checks.count, lowest=1, highest=100_000),
        "acc": checks.positive,
    },
)
