"""The delta method: the standard error of a smooth function of the coefficients."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.display.checking import DeltaTable
from rlinreg.errors import FormulaError, RlinregError, listing, shortened, suggestion
from rlinreg.formula.parser import parse_expression
from rlinreg.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary
from rlinreg.inference.covariances.given import (
    annotated_covariance,
    combined,
    either_spelling,
    matched_covariance,
)
from rlinreg.inference.distributions import t_p_value
from rlinreg.inference.estimates import (
    check_singular_ok,
    interval_table,
    intervals,
    one_number,
    require_tests,
)
from rlinreg.inference.links import LINKS
from rlinreg.interface.dispatch import generic
from rlinreg.interface.hooks import coefficient_names, covariance_root, estimates, residual_scale
from rlinreg.interface.model import Model
from rlinreg.porting import check_keywords

_density = LINKS["probit"].derivative
# Each function with its derivative.
_FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "exp": (np.exp, np.exp),
    "expm1": (np.expm1, np.exp),
    "log": (np.log, lambda x: 1 / x),
    "log1p": (np.log1p, lambda x: 1 / (1 + x)),
    "log2": (np.log2, lambda x: 1 / (x * math.log(2))),
    "log10": (np.log10, lambda x: 1 / (x * math.log(10))),
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "sin": (np.sin, np.cos),
    "cos": (np.cos, lambda x: -np.sin(x)),
    "tan": (np.tan, lambda x: np.cos(x) ** -2),
    "asin": (np.arcsin, lambda x: (1 - x * x) ** -0.5),
    "acos": (np.arccos, lambda x: -((1 - x * x) ** -0.5)),
    "atan": (np.arctan, lambda x: 1 / (1 + x * x)),
    "sinh": (np.sinh, np.cosh),
    "cosh": (np.cosh, np.sinh),
    "tanh": (np.tanh, lambda x: np.cosh(x) ** -2),
    "pnorm": (special.ndtr, _density),
    "dnorm": (_density, lambda x: -x * _density(x)),
    "plogis": (special.expit, lambda x: special.expit(x) * special.expit(-x)),
    "gamma": (special.gamma, lambda x: special.gamma(x) * special.psi(x)),
    "lgamma": (special.gammaln, special.psi),
    "digamma": (special.psi, lambda x: special.polygamma(1, x)),
    "trigamma": (lambda x: special.polygamma(1, x), lambda x: special.polygamma(2, x)),
}


class _Dual(NamedTuple):
    """A value with its gradient in the coefficients. That of a constant is a lone 0."""

    value: Any
    gradient: Any = 0.0


def _power(x: _Dual, y: _Dual) -> _Dual:
    value = x.value**y.value
    # A constant power of a negative number has a derivative, though the number has no logarithm.
    through_power = value * np.log(x.value) * y.gradient if np.any(y.gradient) else 0
    return _Dual(value, y.value * x.value ** (y.value - 1) * x.gradient + through_power)


_OPERATORS: dict[str, Callable[[_Dual, _Dual], _Dual]] = {
    "+": lambda x, y: _Dual(x.value + y.value, x.gradient + y.gradient),
    "-": lambda x, y: _Dual(x.value - y.value, x.gradient - y.gradient),
    "*": lambda x, y: _Dual(x.value * y.value, x.gradient * y.value + x.value * y.gradient),
    "/": lambda x, y: _Dual(
        x.value / y.value, (x.gradient - x.value / y.value * y.gradient) / y.value
    ),
    "^": _power,
}


def _differentiated(node: Node, known: Mapping[str, _Dual]) -> _Dual:
    match node:
        case Name(_, name, _) | Call(name, "I", _) if name in known:
            if np.isnan(known[name].value):
                raise RlinregError(f"{shortened(name)} is aliased, so it has no estimate.")
            return known[name]
        case Name(_, name, _):
            advice = suggestion(name, known) or f" There are: {listing(known)}."
            raise FormulaError(f"g names {name!r}, which is no coefficient or constant.{advice}")
        case Constant(_, float() | int() as number):
            return _Dual(np.float64(number))
        case Group(_, inner):
            return _differentiated(inner, known)
        case Unary(_, "+" | "-" as sign, operand):
            return _OPERATORS[sign](_Dual(0.0), _differentiated(operand, known))
        case Chain(_, first, links) if all(operator in _OPERATORS for operator, _ in links):
            result = _differentiated(first, known)
            for operator, right in links:
                result = _OPERATORS[operator](result, _differentiated(right, known))
            return result
        case Call(text, name, ((_, argument),)) if name in _FUNCTIONS and text not in known:
            (function, slope), x = _FUNCTIONS[name], _differentiated(argument, known)
            return _Dual(function(x.value), slope(x.value) * x.gradient)
    raise FormulaError(
        f"g cannot be differentiated at {shortened(node.text)}. Put a coefficient's name in "
        f"backticks. Otherwise it takes + - * / ^ and {', '.join(_FUNCTIONS)}."
    )


@generic
def deltaMethod(
    fit: Model | pd.Series | dict,
    g: str,
    vcov: Any = None,
    func: str | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | None = None,
    *,
    parameterNames: Any = None,
    singular_ok: bool = True,
    vcov_: Any = None,
    **options: Any,
) -> DeltaTable:
    """A function of the coefficients, with its error and normal interval: R's `car::deltaMethod`.

    Args:
        fit: A fit, or a Series or dict of estimates, whose covariance `vcov` must then give.
        g: R text in the coefficients' names. A name such as `log(x)` goes in backticks.
        vcov: Another covariance, as in `coeftest`. It is also spelled `vcov_`.
        func: A label for the row.
        constants: Other names that `g` uses, with their values.
        level: The interval's coverage.
        rhs: A value to test.
        parameterNames: Other names for the coefficients, in their order.
        singular_ok: False refuses a fit with aliased coefficients.

    Returns:
        A DataFrame of one row, which prints as R's does.

    >>> from rlinreg import data, deltaMethod, lm
    >>> deltaMethod(lm("dist ~ speed", data("cars")), "-(Intercept) / speed")
                     Estimate     SE  2.5 % 97.5 %
    -Intercept/speed   4.4703 1.2805 1.9606   6.98
    """
    if isinstance(fit, Model):
        require_tests(fit)
        check_singular_ok(fit, singular_ok)
        covariance, _, notes = annotated_covariance(fit, vcov, vcov_, **options)
        names, values = coefficient_names(fit), estimates(fit)
    else:
        check_keywords("deltaMethod", options, ["vcov", "func", "constants", "level", "rhs"])
        names, notes = pd.Series(fit).index, ()
        values = checks.finite_array("The estimates", pd.Series(fit), "numbers")
        covariance = matched_covariance(either_spelling(vcov, vcov_), names)
    names = names if parameterNames is None else parameterNames
    label, value, gradient = _evaluated(g, names, values, constants)
    gradient = gradient[~np.isnan(values)]
    if covariance is None:
        assert isinstance(fit, Model)
        error = residual_scale(fit) * math.hypot(*gradient @ covariance_root(fit))
    else:
        with np.errstate(invalid="ignore"):
            error = float(np.sqrt(combined(gradient[None], covariance)[0, 0]))
    label, level = str(label if func is None else func), checks.proportion("level", level)
    ends = intervals(np.array([value]), np.array([error]), math.inf, level)
    row = {"Estimate": value, "SE": error, **interval_table(ends, pd.Index([label]), level).iloc[0]}
    if rhs is not None:
        z = float(ratio(value - one_number("rhs", rhs), error))
        row |= {"Hypothesis": rhs, "z value": z, "Pr(>|z|)": t_p_value(z, math.inf)}
    return DeltaTable([list(row.values())], [label], list(row), dtype=float).noting(*notes)


def _evaluated(g: Any, names: Any, values: Floats, constants: Any) -> tuple[str, float, Floats]:
    """The text of g, its value and its gradient."""
    if not isinstance(g, str):
        raise checks.refusal("g", 'R text in quotes, such as "a / b"', g)
    names = [str(name) for name in names] if pd.api.types.is_list_like(names) else [str(names)]
    if not len(set(names)) == len(names) == len(values):
        raise RlinregError(f"parameterNames must be {len(values)} names, all different.")
    if not isinstance(constants, Mapping | None):
        raise checks.refusal("constants", "a dict of names and numbers", constants)
    known = {
        str(name): _Dual(np.float64(one_number(name, number)))
        for name, number in {"pi": math.pi, **(constants or {})}.items()
    }
    for at, name in enumerate(names):
        known[_bare(name)] = _Dual(values[at], np.eye(1, len(values), at)[0])
    node = parse_expression(_bare(g))
    with np.errstate(all="ignore"):
        value, gradient = _differentiated(node, known)
    if not (np.isfinite(value) and np.isfinite(gradient).all()):
        raise RlinregError(f"{shortened(node.text)} has no finite value or slope at the estimates.")
    return node.text, float(value), gradient + np.zeros(len(values))


def _bare(text: str) -> str:
    """As in car, the intercept's name loses its parentheses, unless they are a function's."""
    return re.sub(r"(?<![\w.])\(Intercept\)", "Intercept", text)
