"""`nls`, and the fit that it makes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, named_vector_text
from rlinreg.display.numbers import format_number
from rlinreg.display.summary import missingness_lines
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError, counted, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import Prepared, check_tally, prepare
from rlinreg.formula import syntax
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.own_functions import OwnFunction
from rlinreg.frame.references import resolve_formula
from rlinreg.frame.scope import Scope, capture
from rlinreg.frame.values import CODED, Value
from rlinreg.interface import hooks
from rlinreg.interface.model import Model
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import column_norms
from rlinreg.models.nls import formula as parts
from rlinreg.models.nls.curve import Curve
from rlinreg.models.nls.self_start import SELF_STARTS
from rlinreg.models.nls.solver import CONVERGED, Problem
from rlinreg.porting import check_keywords, public

if TYPE_CHECKING:
    from rlinreg.models.nls.methods import NonlinearSummary

_STEPS, _MOST_RESTARTS = 2000, 8


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearFit(Model):
    """What `nls` returns. It has `coefficients`, `residuals`, `fitted_values` and `converged`."""

    title = "a nonlinear fit"

    # How many values each parameter has, and the value of each part of the curve that is constant.
    sizes: dict[str, int]
    constants: dict[str, float]
    estimates: Floats
    covariance_root: Floats
    rss: float
    observations: int
    log_weight: float
    iterations: int
    tolerance: float
    restarted: bool

    @property
    def converged(self) -> bool:
        return self.tolerance < CONVERGED

    @property
    def df_residual(self) -> int:
        return self.observations - len(self.estimates)

    @cached_property
    def curve(self) -> Curve:
        return _curve(self, self.sizes, self.constants)

    def _blocks(self) -> list[Block]:
        weighted = "weighted " * ("weights" in self.call.per_row)
        return [
            "Nonlinear regression model",
            f"  model: {wrapped(self.recipe.formula.text)}",
            f"   data: {self.call.data_name or 'parent.frame()'}",
            named_vector_text(names_of(self.sizes), self.estimates, MODEL_DIGITS),
            f" {weighted}residual sum-of-squares: {format_number(self.rss, MODEL_DIGITS)}",
            *self._convergence(),
        ]

    def _convergence(self) -> list[Block]:
        ending = "to convergence" if self.converged else "till stop"
        return [
            f"\nNumber of iterations {ending}: {self.iterations} ",
            f"Achieved convergence tolerance: {format_number(self.tolerance, MODEL_DIGITS)}",
            *missingness_lines(self.tally.dropped),
        ]

    if TYPE_CHECKING:

        def summary(self, correlation: bool = False) -> "NonlinearSummary": ...


@public
def nls(
    formula: str,
    data: Any = None,
    start: Any = None,
    control: Mapping[str, Any] | None = None,
    algorithm: Literal["default", "port"] = "default",
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction = "omit",
    lower: Any = None,
    upper: Any = None,
    env: Any = None,
) -> NonlinearFit:
    """Fit a curve by nonlinear least squares: R's `nls`.

    `data`, `subset`, `weights`, `na_action` and `env` are as in `lm`, but the data must be in
    memory.

    Args:
        formula: Its right side is arithmetic in the variables and the parameters.
        start: A dict or Series of each parameter's starting value, or values for one written as
            `a[group]`. `SSlogis`, `SSmicmen` and `SSasymp` need none.
        control: A dict. `warnOnly` returns a fit that did not converge, and `maxiter` allows more
            than 2,000 steps. R's `tol` and `minFactor` are not needed, and change nothing.
        algorithm: Either gives the same fit, and takes bounds.
        lower: Bounds: one for all, one for each in order, or a dict of some.
        upper: Likewise.

    Returns:
        The fit. If there is none, the error names any parameters that cannot be told apart.

    >>> from rlinreg import data, nls
    >>> fit = nls("rate ~ Vm * conc / (K + conc)", data("Puromycin"), {"Vm": 200, "K": 0.1})
    >>> fit.coefficients.round(3).to_dict()
    {'Vm': 190.806, 'K': 0.06}
    """
    return _NLS.call(formula, data, locals()).fit()


def fit_curve(call: Call) -> NonlinearFit:
    formula = resolve_formula(parts.without_variables(call.formula), call.table, call.env)
    call = call.but(formula=formula)
    sizes = _sizes(call)
    model, constants = _prepared(call, sizes)
    frame, curve = model.rows.whole("nls()"), _curve(model, sizes, constants)
    check_tally(frame.tally, call)
    _, y, weights = _weighted_rows(model)
    if len(y) < (width := sum(sizes.values())):
        raise DataError(f"{counted(len(y), 'row')} cannot fit {width} parameters.")
    problem, start = problem_of(model, curve), _start(model, curve)
    found = first = problem.solve(start)
    if found.rss == np.inf:
        raise DataError(
            "At the starting values, the curve is missing, infinite or vast. Give another start."
        )
    if found.rss > weights @ (y - weights @ y / weights.sum()) ** 2:
        # Worse than a constant. A start of the wrong sign often ends in such a local minimum.
        for signs in 1 - 2 * np.eye(width)[:_MOST_RESTARTS]:
            other = problem.solve(start * signs)
            found = other if other.is_minimum and other.rss < 0.99 * found.rss else found
    root, confounded = problem.covariance_root(found.estimates)
    if confounded.any():
        lost = np.array(names_of(sizes))[confounded].tolist()
        fault = f"tell {listing(lost)} apart" if len(lost) > 1 else f"determine {listing(lost)}"
        raise DataError(
            f"The gradient is singular: where the search ended, the data cannot {fault}. Try "
            "another start, or write the curve with fewer parameters."
        )
    fit = NonlinearFit.of(
        model,
        frame.tally,
        sizes=sizes,
        constants=constants,
        estimates=found.estimates,
        covariance_root=root,
        rss=found.rss,
        observations=len(y),
        log_weight=float(np.log(weights).sum()),
        iterations=found.iterations,
        tolerance=found.offset,
        restarted=found is not first,
    )
    if not fit.converged:
        if not call.options["control"].get("warnOnly"):
            raise DataError(
                "The fit did not converge. Try another start, or bounds. To see where the search "
                'ended, pass control={"warnOnly": True}.'
            )
        warn(hooks.notes(fit)[0])
    return fit


def names_of(sizes: dict[str, int]) -> list[str]:
    ends = {name: range(1, size + 1) if size > 1 else [""] for name, size in sizes.items()}
    return [f"{name}{end}" for name in ends for end in ends[name]]


def _sizes(call: Call) -> dict[str, int]:
    right, start = call.formula.right, call.options["start"]
    if start:
        sizes = {name: len(values) for name, values in start.items()}
    elif isinstance(right, syntax.Call) and right.function in SELF_STARTS:
        _, *nodes = parts.self_start_arguments(right).values()
        sizes = {node.name: 1 for node in nodes if isinstance(node, syntax.Name)}
        if len(sizes) < len(nodes):
            raise FormulaError(f"Give {right.function} a name for each parameter, or pass start=.")
    else:
        raise RlinregError('Give each parameter a starting value, as in start={"a": 1, "b": 0.1}.')
    if syntax.DOT in syntax.walk(right):
        raise FormulaError("A curve has no terms for `.` to stand for. Name its variables.")
    if any(isinstance(n, syntax.Call) and n.function == "offset" for n in syntax.walk(right)):
        raise FormulaError("A curve is arithmetic, and needs no offset(). Just add the variable.")
    if absent := sizes.keys() - {*parts.names_in(right)}:
        raise FormulaError(f"start has {listing(sorted(absent))}, which the formula's right lacks.")
    if both := [name for name in sizes if name in call.table]:
        raise FormulaError(f"{listing(both)} is both a parameter and a column. Rename one.")
    return sizes


def _prepared(call: Call, sizes: dict[str, int]) -> tuple[Prepared, dict[str, float]]:
    nodes = [n for n in syntax.walk(call.formula.right) if getattr(n, "name", "") not in sizes]
    captured = capture(nodes, call.table, call.env, call.captured)
    scalars = {name for name, thing in captured.items() if np.size(thing) == 1}
    fixed = list(parts.fixed_parts(call.formula.right, sizes))
    variables = [node for node in fixed if parts.varies(node, scalars)]
    formula = parts.with_variables(call.formula, variables)
    model = prepare(call.but(formula=formula, captured=call.captured | captured))
    model.rows.whole("nls()")
    evaluator, constants = Evaluator(Scope(call.table, captured), Memory(), Stage.TRAINING), {}
    for node in fixed:
        if node not in variables:
            value = evaluator.value(node)
            if value.data.size != 1 or value.kind in CODED:
                raise FormulaError(f"{node.text} must be one number, or one for each row.")
            constants[node.text] = float(value.data.item())
    return replace(model, call=model.call.but(captured=captured | model.call.captured)), constants


def _curve(model: Prepared, sizes: dict[str, int], constants: dict[str, float]) -> Curve:
    call, right = model.call, parts.without_variables(model.call.formula).right
    keys = {
        node.text: node.text if node.text in constants else parts.term(node).text
        for node in parts.fixed_parts(right, sizes)
    }
    tree = parts.substituted(right, {text: syntax.Name(text, key) for text, key in keys.items()})
    ends = accumulate(sizes.values())
    places = {name: range(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)}
    calls = [node for node in syntax.walk(tree) if isinstance(node, syntax.Call)]
    own: dict[str, Value | OwnFunction] = capture(calls, call.table, call.env, call.captured)
    return Curve(tree, places, own | {text: Value(np.array([x])) for text, x in constants.items()})


def _weighted_rows(model: Prepared) -> tuple[dict[str, Value], Floats, Floats]:
    """The variables, response and weights of the rows that have weight."""
    frame = model.rows.whole("nls()")
    assert frame.response is not None
    if frame.weights is None:
        return frame.predictors, frame.response, np.ones(frame.size)
    rows = np.flatnonzero(frame.weights)
    variables = {text: value.take(rows) for text, value in frame.predictors.items()}
    return variables, frame.response[rows], frame.weights[rows]


def problem_of(model: Prepared, curve: Curve) -> Problem:
    (variables, y, weights), options = _weighted_rows(model), model.call.options
    names = names_of({name: len(places) for name, places in curve.places.items()})
    if len(y) * len(names) > CELLS:
        raise LimitError(f"The gradient is past the limit of {CELLS:,} numbers. Use fewer rows.")
    function, roots = curve.on(variables), np.sqrt(weights)

    def misses(at: Floats, wants_slopes: bool) -> tuple[Floats, Floats]:
        means, slopes = function(at, wants_slopes)
        gradient = np.zeros((len(at) * wants_slopes, len(y)))
        for place, slope in slopes.items():
            gradient[place] = slope * roots
        # An overflow, as in 1 / (1 + exp(x)), comes where the curve is flat.
        gradient[~np.isfinite(gradient)] = 0
        return (means - y) * roots, gradient.T

    lower, upper = (_bounds(side, options[side], names, curve) for side in ("lower", "upper"))
    if crossed := [name for name, a, b in zip(names, lower, upper, strict=True) if a > b]:
        raise RlinregError(f"lower is above upper for {listing(crossed)}.")
    if not 1e-140 < (size := float(column_norms((y * roots)[:, None])[0]) or 1.0) < 1e140:
        raise DataError("The squares of the response are out of range. Change its units.")
    return Problem(misses, size, lower, upper, max(_STEPS, options["control"].get("maxiter", 0)))


def _start(model: Prepared, curve: Curve) -> Floats:
    if start := model.call.options["start"]:
        return np.concatenate([*start.values()])
    right, (variables, y, _) = model.recipe.formula.right, _weighted_rows(model)
    assert isinstance(right, syntax.Call)
    key = parts.term(parts.self_start_arguments(right)["input"]).text
    if key not in variables:
        raise FormulaError(f"The input of {right.function} must be a variable, or pass start=.")
    x = replace(curve, tree=syntax.Name(key, key)).on(variables)(np.empty(0), False)[0]
    return np.array(SELF_STARTS[right.function].start(x, y))


def _bounds(side: str, given: Any, names: list[str], curve: Curve) -> Floats:
    bounds = np.full(len(names), -np.inf if side == "lower" else np.inf)
    try:
        if isinstance(given, dict):
            for name, values in given.items():
                bounds[curve.places.get(name) or names.index(name)] = np.squeeze(values)
        elif given is not None:
            bounds[:] = given
    except ValueError:
        raise RlinregError(
            f"{side} must be one number, one for each of {listing(names)}, or a dict of some."
        ) from None
    return bounds


def _read_values(name: str, given: Any) -> dict[str, list[float]] | list[float] | None:
    def numbers(values: Any) -> list[float]:
        array = checks.float_array(name, values, "numbers")
        is_start = name == "start" and np.isinf(array).any()
        if is_start or array.ndim > 1 or not array.size or np.isnan(array).any():
            raise RlinregError(f"{name} must have numbers for each parameter, and none missing.")
        return array.tolist()

    if isinstance(given, Mapping | pd.Series):
        return {str(key): numbers(values) for key, values in given.items()}
    if name == "start" and given is not None:
        raise checks.refusal(name, 'a dict that names each parameter, such as {"a": 1}', given)
    return None if given is None else numbers(given)


def _read_control(name: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise checks.refusal(name, 'a dict, such as {"warnOnly": True}', given)
    readers: dict[str, Any] = dict.fromkeys(["tol", "minFactor"], checks.positive)
    readers |= {"maxiter": partial(checks.count, lowest=1, highest=10**6), "warnOnly": checks.flag}
    check_keywords("nls.control", given or {}, readers)
    return {key: readers[key](key, value) for key, value in (given or {}).items()}


_NLS = Fitter(
    nls,
    fit_curve,
    options={
        **dict.fromkeys(["start", "lower", "upper"], _read_values),
        "control": _read_control,
        "algorithm": partial(checks.choice, options=("default", "port")),
    },
    extension=parts.Nonlinear(),
)
