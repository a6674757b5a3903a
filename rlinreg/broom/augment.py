"""broom's `augment`: a fit's per-row results, beside the data."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.specification import Design
from rlinreg.diagnostics.influence import measure
from rlinreg.errors import DataError, RlinregError
from rlinreg.fitting.new_levels import with_new_levels
from rlinreg.fitting.unfitted import as_column
from rlinreg.formula.syntax import Name, Node
from rlinreg.frame.model_frame import OUTCOMES, ModelFrame
from rlinreg.frame.outcomes import is_counts, trials_of
from rlinreg.frame.table import open_table
from rlinreg.frame.values import CATEGORICAL, Kind, Value
from rlinreg.interface.dispatch import NoMethod, generic, has_method, register
from rlinreg.interface.generics import Interval, predict, resid
from rlinreg.interface.hooks import contrast_df, deletion_diagnostics, estimates, residual_scale
from rlinreg.interface.model import Model
from rlinreg.rows.labels import SERIES, Labelling
from rlinreg.rows.sources import is_partitioned


class Style(NamedTuple):
    """A model's options for `predict` and `resid`, and its `Influence`'s standardized residual."""

    predict: dict[str, Any]
    resid: dict[str, Any]
    standardized: str = "standardized"
    has_new_residuals: bool = True


@with_new_levels
@generic
def augment(
    fit: object,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: Interval | Literal["none"] | None = None,
    conf_level: float = 0.95,
    **options: Any,
) -> pd.DataFrame:
    """The model's variables with fitted values, residuals and diagnostics: R's `broom::augment`.

    Args:
        fit: A fit.
        data: The table that was fitted, to keep all of its columns.
        newdata: Other rows, to add predictions to.
        se_fit: Whether to add the fitted values' errors.
        interval: "confidence" or "prediction", to add its bounds.
        conf_level: Its coverage.

    Other Parameters:
        new_levels (str): As in `predict`.
        type_predict (str): For a GLM: "link" or "response".
        type_residuals (str): For a GLM: "deviance" or "pearson".

    Returns:
        A DataFrame whose rows keep their index, and whose added columns start with a dot.

    >>> from rlinreg import augment, data, lm
    >>> augment(lm("dist ~ speed", data("cars"))).head(2).round(3)
       dist  speed  .fitted  .resid   .hat  .sigma  .cooksd  .std.resid
    1   2.0    4.0   -1.849   3.849  0.115  15.531    0.005       0.266
    2  10.0    4.0   -1.849  11.849  0.115  15.433    0.044       0.819
    """
    raise NoMethod(fit)


@register(augment, Model)
def _augment(
    fit: Model,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    estimates(fit)  # A path of fits has no one column of fitted values.
    return augmented_table(fit, data, newdata, se_fit, interval, conf_level, Style({}, {}))


def augmented_table(
    fit: Model,
    data: Any,
    newdata: Any,
    se_fit: bool,
    interval: Any,
    conf_level: float,
    style: Style,
) -> pd.DataFrame:
    if data is not None and newdata is not None:
        raise RlinregError("Pass data for the rows that were fitted, or newdata, but not both.")
    se_fit, level = checks.flag("se_fit", se_fit), checks.proportion("conf_level", conf_level)
    if newdata is not None:
        table = as_pandas(newdata, "newdata")
        added = _predictions(fit, newdata, se_fit, interval, level, style)
        if style.has_new_residuals and (response := _new_response(fit, table)) is not None:
            added[".resid"] = response - added[".fitted"]
        return table.assign(**added)

    frame = fit.rows.whole("augment()")
    added = _predictions(fit, None, se_fit, interval, level, style)
    added[".resid"] = np.ravel(resid(fit, **style.resid))
    added |= _diagnostics(fit, frame, style)
    # Under na_action="exclude" these are padded for the dropped rows, which only `data` has.
    if frame.padded and data is not None:
        return _rows_of(data, frame.selected, frame).assign(**added)
    if frame.padded and frame.complete is not None:
        added = {name: values[frame.complete] for name, values in added.items()}
    table = _variables(fit, frame) if data is None else _rows_of(data, frame.index, frame)
    return table.assign(**added)


def _diagnostics(fit: Model, frame: ModelFrame, style: Style) -> dict[str, Floats]:
    # Each column's attribute of `Influence`, and what stands in it for a dropped row.
    measures = {".hat": ("leverage", 0.0)} if has_method(deletion_diagnostics, fit) else {}
    if measures and has_method(contrast_df, fit):
        measures[".sigma"] = "sigma_without", residual_scale(fit)
        measures[".cooksd"] = "cooks", np.nan
        measures[".std.resid"] = style.standardized, np.nan
    return {
        column: np.asarray(Labelling(fill=fill).label(measure(fit, name)(frame), frame))
        for column, (name, fill) in measures.items()
    }


def _predictions(
    fit: Model, newdata: Any, se_fit: bool, interval: str | None, level: float, style: Style
) -> dict[str, Floats]:
    options: dict[str, Any] = style.predict | ({"se_fit": True} if se_fit else {})
    if interval is not None:
        options |= {"interval": interval, "level": level}
    result = predict(fit, newdata, **options)
    columns = np.column_stack([result.fit if se_fit else result]).T
    added = dict(zip([".fitted", ".lower", ".upper"], columns, strict=False))
    if se_fit:
        added[".se.fit"] = np.asarray(result.se_fit)
    return added


def _new_response(fit: Model, table: pd.DataFrame) -> Floats | None:
    """The formula's left side on new rows, if they have what it needs."""
    try:
        frame = fit.recipe.new_responses(open_table(table))
    except RlinregError:
        return None
    assert frame.response is not None
    return np.asarray(SERIES.label(frame.response, frame))


def as_pandas(given: Any, argument: str) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    if is_partitioned(given):
        raise DataError("augment() needs its rows in memory. For a Dask frame, use predict().")
    table = open_table(given, argument)
    columns = {name: table.column(name) for name in table.names}
    try:
        return pd.DataFrame(columns, range(table.longest()) if table.index is None else table.index)
    except ValueError:
        raise DataError(f"The columns of {argument} must be vectors of one length.") from None


def _rows_of(data: Any, index: pd.Index, frame: ModelFrame) -> pd.DataFrame:
    table = as_pandas(data, "data")
    if table.index.equals(index):
        return table
    if table.index.equals(frame.selected) and frame.complete is not None:
        return table[frame.complete]
    if not (table.index.is_unique and index.isin(table.index).all()):
        raise DataError("data must be the table that was fitted. For other rows, pass newdata=.")
    return table.loc[index]


def _variables(fit: Model, frame: ModelFrame) -> pd.DataFrame:
    """R's model frame, with a column for each column of a matrix variable."""
    terms = fit.recipe.terms
    columns: dict[str, Any] = {_title(terms.response): frame.response} if terms.response else {}
    weights, outcomes = frame.weights, frame.extras.get(OUTCOMES)
    if terms.response and outcomes and is_counts(outcomes):
        names = (f"{_title(terms.response)}.{end}" for end in outcomes.labels or (1, 2))
        columns = dict(zip(names, outcomes.data.T, strict=True))
        weights = ratio(weights, trials_of(frame)) if fit.recipe.spec.weights else None
    elif terms.response and outcomes and outcomes.data.ndim == 1:
        columns = {_title(terms.response): _for_pandas(outcomes)}
    offsets = fit.recipe.spec.offsets
    # The frame keeps only the offsets' sum, which has a name of its own if there is just one.
    named_offset = offsets[0].text if len(offsets) == 1 and terms.offsets else None
    for text in terms.variables:
        if text == named_offset:
            columns[text] = frame.offset
        elif text in fit.design.variables:
            columns |= _columns_of(fit.design, text, frame.predictors[text])
    for part in (
        fit.recipe.further if (groups := fit.recipe.extension.groups(fit.call.formula)) else ()
    ):
        for text in part.design.variables:
            columns |= _columns_of(part.design, text, frame.predictors[text])
    columns |= {_title(node): as_column(frame.extras[key]) for key, node in groups.items()}
    if weights is not None:
        columns["(weights)"] = weights
    if offsets and not named_offset:
        columns["(offset)"] = frame.offset
    return pd.DataFrame(columns, frame.index.view(), copy=True)


def _title(node: Node) -> str:
    """A column keeps its own name, without backticks."""
    return node.name if isinstance(node, Name) else node.text


def _columns_of(design: Design, text: str, value: Value) -> dict[str, Any]:
    if value.data.ndim == 1:
        return {_title(design.variables[text].node): _for_pandas(value)}
    return dict(zip(design.column_names(text), value.data.T, strict=True))


def _for_pandas(value: Value) -> Any:
    """As in `model_frame`, but text is a factor, and a time is the number that was fitted."""
    if value.kind is Kind.TEXT:
        value = value._replace(kind=Kind.FACTOR)
    return as_column(value) if value.kind in CATEGORICAL else value.data
