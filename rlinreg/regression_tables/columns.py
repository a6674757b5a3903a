"""One model's numbers, with those that the user gives in place of its own."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import RlinregError, counted, listing
from rlinreg.frame.callers import variable_name
from rlinreg.inference.covariances.reporting import with_covariance
from rlinreg.inference.distributions import t_p_value
from rlinreg.inference.estimates import (
    Reported,
    coefficient_table,
    intervals,
    kept,
    standard_errors,
    usual_df,
)
from rlinreg.interface.dispatch import NoMethod, has_method
from rlinreg.interface.hooks import (
    coefficient_names,
    contrast_df,
    fit_failure,
    method_name,
    table_statistics,
)
from rlinreg.interface.model import Model
from rlinreg.regression_tables.description import Statistic, glanced_statistics
from rlinreg.regression_tables.settings import Settings, is_missing

_ABSENT = Statistic(math.nan)


class Column(NamedTuple):
    """`numbers` has a row for each name: the estimate, its error, t, p and then any bounds.

    `interactions` has the parts of each name such as "x:z". `numbers_in_r` are those that R would
    show, if they are found in another way.
    """

    names: list[str]
    numbers: Floats
    interval_df: Floats | float
    interactions: dict[str, frozenset[str]]
    failure: str
    response: str
    method: tuple[str, ...]
    statistics: dict[str, Statistic]
    object_name: str = ""
    numbers_in_r: Floats | None = None


def _own_column(model: object) -> Column:
    if isinstance(model, CoefficientTests):
        return _column_of_tests(model)
    if isinstance(model, pd.DataFrame):
        raise RlinregError("stargazer() takes either fits or one table. Pass the table by itself.")
    if not isinstance(model, Reported):
        raise NoMethod(model)
    fit = model.equation
    table = coefficient_table(fit)[model.rows if fit is model.fit else slice(None)]
    return Column(
        model.names.tolist(),
        # A model with no valid tests has NaN for the numbers that it lacks.
        np.pad(table, [(0, 0), (0, 4 - table.shape[1])], constant_values=np.nan),
        usual_df(fit, "confint") if has_method(contrast_df, fit) else math.nan,
        _interactions(fit),
        fit_failure(fit),
        model.response,
        method_name(fit),
        table_statistics(fit, glanced_statistics(fit)),
    )


def _interactions(fit: Model) -> dict[str, frozenset[str]]:
    """From the design, since a level's label may have a colon of its own."""
    design = fit.design
    return {
        ":".join(cell): frozenset(cell)
        for term in design.terms
        if len(term.variables) > 1
        for cell in product(
            *([text + end for end in design.suffixes(term, text)] for text in term.variables)
        )
    }


def _column_of_tests(tests: CoefficientTests) -> Column:
    numbers = checks.float_array("A coeftest() result", tests.iloc[:, :4], "a table of numbers")
    if numbers.shape[1] < 4:
        raise RlinregError("A coeftest() result has lost a column. Pass it with all four.")
    interactions, failure = {}, ""
    if isinstance(tests.fit, Model):
        interactions, failure = _interactions(tests.fit), fit_failure(tests.fit)
    names, method = [*map(str, tests.index)], ("coefficient", "test")
    size = {} if tests.nobs is None else {"n": Statistic(tests.nobs)}
    return Column(names, numbers, tests.df, interactions, failure, tests.response, method, size)


def column_of(model: Any, place: int, settings: Settings) -> Column:
    """As in R, tests of replaced numbers come from the normal distribution."""
    column, fit = _own_column(model), model.fit if isinstance(model, Reported) else model
    errors, robust = _errors(model, settings.se[place], f"se for model {place + 1}")

    def chosen(name: str, own: Floats) -> Floats:
        given, what = getattr(settings, name)[place], f"{name} for model {place + 1}"
        given = errors if name == "se" else given
        known = np.flatnonzero(~np.isnan(column.numbers[:, 0]))
        values = own if given is None else _matched(what, given, column.names, known, own.shape[1:])
        if name == "se" and (values < 0).any():
            raise RlinregError(f"{what} has a negative number. Are they the coefficients?")
        if name == "p" and ((values < 0) | (values > 1)).any():
            raise RlinregError(f"{what} must be between 0 and 1. Are they the t values?")
        return values

    def applied(name: str, values: Floats) -> Floats:
        return _applied(f"apply_{name}", getattr(settings, f"apply_{name}"), values)

    def tests(z: Floats | None) -> list[Floats]:
        t = own_t if z is None or not settings.t_auto else z
        p = own_p if z is None or not settings.p_auto else t_p_value(z, math.inf)
        return [applied("t", chosen("t", t)), applied("p", chosen("p", p))]

    own_coef, own_se, own_t, own_p = column.numbers.T
    coef, se = chosen("coef", own_coef), chosen("se", own_se)
    has_f = not math.isnan(column.statistics.get("f", _ABSENT).value)
    if has_f and not np.allclose(se, own_se, rtol=1e-9, atol=0, equal_nan=True):
        column.statistics["f"] = _f_statistic(robust)
    shown_coef, shown_se = applied("coef", coef), applied("se", se)
    has_errors = settings.se[place] is not None
    z = ratio(coef, se) if has_errors or settings.coef[place] is not None else None
    z_in_r = ratio(shown_coef, shown_se) if settings.apply_coef or settings.apply_se else z
    # An odds ratio over the error of its log is no test, so apply_coef alone changes none.
    numbers = [shown_coef, shown_se, *tests(z_in_r if settings.apply_se else z)]
    in_r = [shown_coef, shown_se, *tests(z_in_r)] if settings.apply_coef else [*numbers]

    if settings.ci_custom[place] is not None:
        bounds = applied("ci", chosen("ci_custom", np.empty((0, 2))))
        numbers, in_r = [*numbers, *bounds.T], [*in_r, *bounds.T]
    elif settings.ci[place]:
        if not has_errors and not np.allclose(coef, own_coef, atol=0, equal_nan=True):
            raise RlinregError(
                f"coef replaces the estimates of model {place + 1}, so its own errors give no "
                "interval for them. Transform with apply_coef instead, or also give ci_custom."
            )
        level, df = settings.ci_level[place], column.interval_df
        df = math.inf if has_errors and math.isnan(df) else df
        bounds = intervals(coef, se if settings.apply_coef else shown_se, df, level)
        # A falling function exchanges the ends.
        numbers += [*np.sort(applied("ci" if settings.apply_ci else "coef", bounds)).T]
        in_r += [*applied("ci", intervals(shown_coef, shown_se, math.inf, level)).T]

    may_differ = settings.apply_coef or settings.ci[place]
    return column._replace(
        numbers=np.column_stack(numbers),
        statistics=_with_chi_squared(column.statistics),
        numbers_in_r=np.column_stack(in_r) if may_differ else None,
        object_name=variable_name(fit, "") if settings.object_names else "",
    )


def _errors(model: Any, given: Any, what: str) -> tuple[Any, Model | None]:
    """Standard errors, as given or from a covariance. With one, also the fit under it."""
    if not (callable(given) or isinstance(given, str) or _is_matrix(given)):
        return given, None
    if not (isinstance(model, Reported) and has_method(contrast_df, fit := model.fit)):
        raise RlinregError(
            f"{what} is a covariance, which needs a fit that coeftest() takes. Give this model "
            "None, or a vector of standard errors."
        )
    if (given := given(fit) if callable(given) else given) is None:
        return None, None
    if not (isinstance(given, str) or _is_matrix(given)):
        return _matched(what, given, [*coefficient_names(fit)], kept(fit))[model.rows], None
    try:
        robust = with_covariance(fit, given)
    except RlinregError as error:
        raise RlinregError(f"{what} is read as a covariance matrix, but {error}") from None
    return standard_errors(robust)[model.rows], robust


def _f_statistic(robust: Model | None) -> Statistic:
    """Wald's, under the covariance. Standard errors alone give none."""
    if robust is None:
        return _ABSENT._replace(note="F is left out, since se has no covariances. R's ignores se.")
    found = table_statistics(robust, glanced_statistics(robust))["f"]
    if math.isnan(found.value):
        return found._replace(note="F is left out, since se's covariance is singular.")
    return found._replace(note="F uses the covariance in se. R's ignores se.")


def _with_chi_squared(statistics: dict[str, Statistic]) -> dict[str, Statistic]:
    """The overall test of random effects has no F distribution, though R puts it in that row."""
    return {"chisq.f" if code == "f" and not s.df else code: s for code, s in statistics.items()}


def _is_matrix(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return any(map(pd.api.types.is_list_like, given))
    return getattr(given, "ndim", 0) == 2


def _matched(
    what: str, given: Any, names: list[str], estimated: Integers, shape: tuple[int, ...] = ()
) -> Floats:
    """A row for each coefficient: by label if there are labels, and NaN where none is given."""
    rows = np.full((len(names), *shape), np.nan)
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

    # Names can repeat, so labels that are already in order are left alone.
    if labels in (None, names) and len(values) == len(rows):
        return values
    estimated_names = [names[each] for each in estimated]
    if labels in (None, estimated_names) and len(values) == len(estimated):
        rows[estimated] = values
        return rows
    if labels is None:
        raise RlinregError(
            f"{what} has {counted(len(values), 'value')}, but the model has "
            f"{counted(len(rows), 'coefficient')}. Give one for each, or label them in a Series."
        )
    by_label = dict(zip(labels, values, strict=True))
    if len(by_label) < len(labels) or by_label.keys().isdisjoint(names):
        raise RlinregError(
            f"{what} is labelled {listing(labels)}. Label it with the model's coefficients, "
            f"each once: {listing(names)}."
        )
    return np.array([by_label.get(*each) for each in zip(names, rows, strict=True)])


def _applied(name: str, function: Callable[[float], Any] | None, values: Floats) -> Floats:
    if function is None:
        return values
    results = [each if math.isnan(each) else function(each) for each in values.flat]
    numbers = checks.float_array(f"What {name} returns", results, "one number")
    if numbers.ndim > 1:
        raise RlinregError(f"{name} must return one number for each that it is given.")
    return numbers.reshape(values.shape)
