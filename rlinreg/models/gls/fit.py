"""`gls`, and the fit that it makes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.layout import Block, named_vector_text
from rlinreg.display.numbers import format_number
from rlinreg.errors import DataError, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import prepare
from rlinreg.interface.model import Regression
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.gls.problem import Problem, with_variables
from rlinreg.models.gls.structures import FITTED, TITLES, Structure, varFixed
from rlinreg.porting import public

if TYPE_CHECKING:
    from rlinreg.models.gls.summary import GlsSummary

Method = Literal["REML", "ML"]
_FAILURE = (
    "The likelihood has no proper maximum: a correlation or a variance runs to the edge of its "
    "range, or does not settle. Simplify the correlation or the weights."
)


@dataclass(frozen=True, eq=False, repr=False)
class GlsFit(Regression):
    """What `gls` returns.

    It has R's `coefficients` (or `coef`), `residuals`, `fitted_values`, `sigma` and `method`. The
    estimates of the structures are in `corStruct` and `varStruct`, as they are printed.
    """

    title = "a fit by generalized least squares"

    # Of the whitened rows, whose standard deviations have a geometric mean of 1.
    solution: LeastSquares
    # Those of the `Likelihood`, in the covariate's own unit, of which `estimated` were free.
    parameters: Floats
    estimated: int
    corStruct: pd.Series
    varStruct: pd.Series
    sigma: float
    log_likelihood: float
    converged: bool
    notes: tuple[str, ...]
    # What Satterthwaite's method needs of the rows, if the fit was loaded without them.
    variations: Floats | None = None

    @property
    def method(self) -> Method:
        return self.call.options["method"]

    @property
    def df_residual(self) -> int:
        return self.tally.kept - len(self.solution.kept)

    def problem(self) -> tuple[Problem, Floats]:
        """The likelihood, which needs the rows, and the parameters at which it is greatest."""
        problem = self.cached(Problem, lambda: Problem(self, self.solution.effective))
        return problem, np.r_[self.parameters[0], self.parameters[1:] * problem.unit]

    def changes(self, quantity: Callable[[Floats], Any]) -> Floats:
        """How a function of the parameters moves with each independent part of their error."""
        problem, best = self.problem()
        steps = 1e-4 * self.cached("steps", lambda: problem.likelihood.steps(best))
        return np.array([quantity(best + step) - quantity(best - step) for step in steps]) / 2e-4

    def heading(self) -> list[Block]:
        subset, method = self.call.per_row.get("subset"), {"ML": "maximum likelihood"}
        return [
            f"Generalized least squares fit by {method.get(self.method, 'REML')}",
            f"  Model: {self.call.formula.text} ",
            f"  Data: {self.call.data_name or 'NULL'} ",
            *([f"  Subset: {subset.text} "] if subset else []),
        ]

    def structure_blocks(self) -> list[Block]:
        blocks, options = list[Block](), self.call.options
        first, second = (named_vector_text(v.index, v) for v in (self.corStruct, self.varStruct))
        if asked := options["correlation"]:
            title = "ARMA(1,0)" if "Phi1" in self.corStruct else TITLES[asked.kind]
            blocks += [f"Correlation Structure: {title}", f" Formula: {asked.form.text} "]
            blocks += [" Parameter estimate(s):", first]
        if asked := options["weights"]:
            strata = ", different strata" * (asked.kind != "varIdent" and len(self.varStruct) > 1)
            blocks += ["Variance function:", f" Structure: {TITLES[asked.kind]}{strata}"]
            blocks.append(f" Formula: {asked.form.text} ")
            blocks += [" Parameter estimates:", second] * (asked.kind != "varFixed")
        return blocks

    def closing(self) -> list[Block]:
        return [
            f"Degrees of freedom: {self.tally.kept} total; {self.df_residual} residual",
            f"Residual standard error: {format_number(self.sigma)} ",
        ]

    def _blocks(self) -> list[Block]:
        restricted = "restricted-" * (self.method == "REML")
        return [
            *self.heading(),
            f"  Log-{restricted}likelihood: {format_number(self.log_likelihood)}",
            "\nCoefficients:",
            named_vector_text(self.design.names, self.solution.coefficients) + "\n",
            *self.structure_blocks(),
            *self.closing(),
        ]

    if TYPE_CHECKING:

        def summary(self) -> "GlsSummary": ...


@public
def gls(
    formula: str,
    data: Any = None,
    correlation: Structure | None = None,
    weights: Structure | str | None = None,
    *,
    subset: Any = None,
    method: Method = "REML",
    na_action: NaAction = "fail",
    contrasts: Any = None,
    env: Any = None,
) -> GlsFit:
    """Fit a linear model whose errors are correlated or of unequal variance: R's `nlme::gls`.

    `formula`, `data`, `subset`, `na_action`, `contrasts` and `env` are as in `lm`, but the data
    must be in memory and, as in R, missing values are refused by default.

    Args:
        correlation: From `corAR1` or `corCompSymm`.
        weights: From `varIdent`, `varPower`, `varExp` or `varFixed`. `"~ x"` is `varFixed("~ x")`.
        method: Whether to maximise the restricted likelihood, or the likelihood.

    Returns:
        The fit. If its likelihood has no proper maximum, it warns, and its printouts say so.

    >>> from rlinreg import corAR1, data, gls
    >>> fit = gls("Employed ~ GNP + Population", data("longley"), corAR1(form="~ Year"))
    >>> fit.corStruct.round(3).to_dict()
    {'Phi': 0.644}
    """
    return GLS.call(formula, data, locals()).fit()


@np.errstate(over="ignore", invalid="ignore")
def fit_gls(call: Call) -> GlsFit:
    model = prepare(with_variables(call))
    problem, asked = Problem(model), call.options["weights"]
    parameters, settled = problem.likelihood.optimum(), not asked or asked.sides[0].text != FITTED
    # As in R, fitted values are held still while the variance is estimated, and then renewed.
    for turn in range(0 if settled else 300):
        old = problem.likelihood.covariate
        change = problem.covariate(problem.solution(parameters).effective) / problem.unit - old
        if (settled := np.abs(change).max() < 1e-7) or not np.isfinite(change).all():
            break
        # Shorter steps end a cycle.
        problem.likelihood = replace(problem.likelihood, covariate=old + change / (1 + turn // 30))
        parameters = problem.likelihood.optimum(parameters)
    likelihood, plain = problem.likelihood, problem.plain
    if not math.isfinite(deviance := likelihood.deviance(parameters)):
        raise DataError(_FAILURE)
    deviance += likelihood.counted * (1 + math.log(2 * math.pi * plain.rss / likelihood.counted))
    if call.options["method"] == "REML":
        deviance += 2 * np.log(np.abs(plain.upper.diagonal())).sum()
    if not (converged := bool(settled and likelihood.is_minimum(parameters))):
        warn(_FAILURE)
    return GlsFit.of(
        model,
        problem.frame.tally,
        problem.solution(parameters),
        np.r_[parameters[0], parameters[1:] / problem.unit],
        len(likelihood.free),
        *problem.structures(parameters),
        float(np.exp(problem.log_sigma(parameters))),
        float(-deviance / 2),
        converged,
        (*problem.notes, *[_FAILURE] * (not converged)),
    )


def _read_structure(prefix: str, name: str, given: Any) -> Structure | None:
    if prefix == "var" and isinstance(given, str) and "~" in given:
        return varFixed(given)
    if given is None or (isinstance(given, Structure) and given.kind.startswith(prefix)):
        return given
    makers = ", ".join(f"{kind}()" for kind in TITLES if kind.startswith(prefix))
    known = ' (for known weights w, varFixed("~ 1/w"))' * (prefix == "var")
    raise checks.refusal(name, f"the result of one of {makers}{known}", given)


class _Fitter(Fitter):
    """Here `weights` is no value for each row."""

    per_row = ("subset",)


GLS = _Fitter(
    gls,
    fit_gls,
    options={
        "correlation": partial(_read_structure, "cor"),
        "weights": partial(_read_structure, "var"),
        "method": partial(checks.choice, options=get_args(Method)),
    },
)
