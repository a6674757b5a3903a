"""One model's numbers, with those that the user gives in place of its own."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import RlinregError, counted, listing
from rlinreg.frame.callers import variable_name
from rlinreg.generics.dispatch import generic
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import wald_df
from rlinreg.inference.coefficient_tests import coeftest
from rlinreg.inference.distributions import ratio, t_test
from rlinreg.inference.estimates import intervals
from rlinreg.inference.side_by_side.description import (
    Statistic,
    coefficient_table,
    fit_statistics,
    method_name,
)
from rlinreg.inference.side_by_side.settings import Settings, is_missing


class Column(NamedTuple):
    """`numbers` has a row for each name: the estimate, its error, t, p and then any bounds."""

    names: list[str]
    numbers: Floats
    response: str
    method: tuple[str, ...]
    statistics: dict[str, Statistic]
    object_name: str = ""


@generic
def own_column(fit: Model) -> Column:
    numbers, left = coefficient_table(fit), fit.recipe.written.left
    names, response = fit.design.names.tolist(), left.text if left else ""
    return Column(names, numbers, response, method_name(fit), fit_statistics(fit))


@own_column.register(pd.DataFrame)
def _no_column(_: pd.DataFrame) -> Column:
    raise RlinregError(
        "stargazer() takes fits and coeftest() results, not a table. For a table's summary "
        "statistics, use table.describe().T, and then its to_string(), to_html() or to_latex()."
    )


@own_column.register(CoefficientTests)
def _column_of_tests(tests: CoefficientTests) -> Column:
    numbers = checks.float_array("A coeftest() result", tests.iloc[:, :4], "a table of numbers")
    if numbers.shape[1] < 4:
        raise RlinregError("A coeftest() result has lost a column. Pass it with all four.")
    return Column([*map(str, tests.index)], numbers, "", ("coefficient", "test"), {})


def column_of(fit: Any, place: int, settings: Settings) -> Column:
    """As in R, tests of replaced numbers, and all intervals, come from the normal distribution."""
    column = own_column(fit)

    def chosen(name: str, own: Floats) -> Floats:
        given, what = getattr(settings, name)[place], f"{name} for model {place + 1}"
        if name == "se":
            given = _errors(fit, given, what)
        values = own if given is None else _matched(what, given, column, own.shape[1:])
        if name == "se" and (values < 0).any():
            raise RlinregError(f"{what} has a negative number. Are they the coefficients?")
        if name == "p" and ((values < 0) | (values > 1)).any():
            raise RlinregError(f"{what} must be between 0 and 1. Are they the t values?")
        applier = f"apply_{name.removesuffix('_custom')}"
        return _applied(applier, getattr(settings, applier), values)

    own_coef, own_se, own_t, own_p = column.numbers.T
    coef, se = chosen("coef", own_coef), chosen("se", own_se)
    sources = settings.coef[place], settings.se[place], settings.apply_coef, settings.apply_se
    is_changed = any(each is not None for each in sources)
    z = ratio(coef, se)
    t = chosen("t", z if is_changed and settings.t_auto else own_t)
    p = chosen("p", t_test(z, math.inf) if is_changed and settings.p_auto else own_p)
    numbers = [coef, se, t, p]
    if settings.ci[place] or settings.ci_custom[place] is not None:
        numbers += [*chosen("ci_custom", intervals(coef, se, math.inf, settings.ci_level[place])).T]
    name = variable_name(fit, "") if settings.object_names else ""
    return column._replace(numbers=np.column_stack(numbers), object_name=name)


def _errors(fit: Any, given: Any, what: str) -> Any:
    """Standard errors, from a covariance matrix or a function of the fit, or else as given."""
    if not (callable(given) or _is_matrix(given)):
        return given
    if not wald_df.handles(fit):
        raise RlinregError(
            f"{what} is a covariance, which needs a fit that coeftest() takes. Give this model "
            "None, or a vector of standard errors."
        )
    given = given(fit) if callable(given) else given
    if not _is_matrix(given):
        return given
    try:
        return coeftest(fit, given)["Std. Error"]
    except RlinregError as error:
        raise RlinregError(f"{what} is read as a covariance matrix, but {error}") from None


def _is_matrix(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return any(map(pd.api.types.is_list_like, given))
    return getattr(given, "ndim", 0) == 2


def _matched(what: str, given: Any, column: Column, shape: tuple[int, ...]) -> Floats:
    """A row for each coefficient: by label if there are labels, and NaN where none is given."""
    rows = np.full((len(column.names), *shape), np.nan)
    if is_missing(given):
        return rows
    labels: list[Any] | None = None
    if isinstance(given, Mapping):
        labels, given = list(given), list(given.values())
    elif isinstance(given, pd.Series | pd.DataFrame) and given.index.dtype.kind not in "iu":
        labels = given.index.tolist()
    wanted = "a table of lower and upper bounds" if shape else "a vector of numbers"
    values = checks.float_array(what, given, wanted)
    if values.shape[1:] != shape:
        raise RlinregError(f"{what} must be {wanted}, not something of shape {values.shape}.")

    estimated = np.flatnonzero(~np.isnan(column.numbers[:, 0]))
    # Names can repeat, so labels that are already in order are left alone.
    if labels in (None, column.names) and len(values) == len(rows):
        return values
    if labels in (None, [column.names[each] for each in estimated]) and len(values) == len(
        estimated
    ):
        rows[estimated] = values
        return rows
    if labels is None:
        raise RlinregError(
            f"{what} has {counted(len(values), 'value')}, but the model has "
            f"{counted(len(rows), 'coefficient')}. Give one for each, or label them in a Series."
        )
    by_label = dict(zip(labels, values, strict=True))
    if len(by_label) < len(labels) or by_label.keys().isdisjoint(column.names):
        raise RlinregError(
            f"{what} is labelled {listing(labels)}. Label it with the model's coefficients, "
            f"each once: {listing(column.names)}."
        )
    return np.array([by_label.get(*each) for each in zip(column.names, rows, strict=True)])


def _applied(name: str, function: Callable[[float], Any] | None, values: Floats) -> Floats:
    if function is None:
        return values
    results = [each if math.isnan(each) else function(each) for each in values.flat]
    numbers = checks.float_array(f"What {name} returns", results, "one number")
    if numbers.ndim > 1:
        raise RlinregError(f"{name} must return one number for each that it is given.")
    return numbers.reshape(values.shape)
