"""Predictions of a panel model, on the scale of the response and with its fixed effects."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import predictors
from rlinreg.errors import DataError, RlinregError, counted, listing, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.panel_index import Dimension
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import Table
from rlinreg.frame.values import INSTANTS, Kind, Value
from rlinreg.generics.extractors import fitted
from rlinreg.generics.reports import predict
from rlinreg.inference.prediction import linear_predictor
from rlinreg.models.panel.effects import LevelEffects, level_effects
from rlinreg.models.panel.fit import PanelFit
from rlinreg.models.panel.index import (
    ROLES,
    check_in_memory,
    index_levels,
    readable_periods,
    with_columns,
)
from rlinreg.rows.labels import PerRow


@predict.register(PanelFit)
def _predict(fit: PanelFit, newdata: Any = None, na_fill: bool = False) -> PerRow:
    na_fill = checks.flag("na_fill", na_fill)
    if newdata is None and fit.estimator in ("fd", "between"):
        return fitted(fit)
    if fit.estimator == "fd":
        raise RlinregError(
            "A first-difference model predicts changes, and new rows are levels. Fit "
            'plm("diff(y) ~ diff(x)", model="pooling"), which can predict them.'
        )
    means = partial(
        linear_predictor, fit.recipe.design, fit.estimated.spread(fit.solution.effective)
    )
    if newdata is None:
        if fit.estimator != "within":
            return fit.rows.per_row(means)
        effects = _effects(level_effects(fit), _own(fit), na_fill)
        return fit.rows.per_row(lambda frame: means(frame) + effects)
    if fit.collinear or (fit.absorbed and fit.estimator != "within"):
        raise RlinregError(
            f"The fit has no estimate for {listing(fit.collinear or fit.absorbed, 4)}, which could "
            "matter for new rows. Leave that out of the formula, and fit again."
        )
    table = fit.recipe.form.open(newdata)
    index = fit.recipe.memory.index
    levels = {k: v for k, v in index_levels(table).items() if k in index and k not in table}
    if columns := levels | readable_periods(table, index):
        newdata = with_columns(table, columns).source
        table = fit.recipe.form.open(newdata)
    if fit.estimator != "within":
        return fit.recipe.new_rows(newdata).per_row(means)
    check_in_memory(table)
    rows = fit.recipe.new_rows(newdata)
    return rows.per_row(lambda frame: means(frame) + _new_effects(fit, table, frame, na_fill))


def _own(fit: PanelFit) -> list[Integers]:
    """Rows of zero weight are not in the panel, so they are looked up as new ones are."""
    frame = fit.panel.frame
    return [_found(each, frame.extras[role]) for role, each in fit.panel.dimensions.items()]


def _new_effects(fit: PanelFit, table: Table, frame: ModelFrame, na_fill: bool) -> Floats:
    nodes, codes = dict(zip(ROLES, fit.recipe.memory.index.values(), strict=True)), []
    fixed = level_effects(fit)
    for role, each in fixed.items():
        if nodes[role].name in table:
            value = Scope(table, {}, is_new=True).value(nodes[role])
            found = np.broadcast_to(_found(each.levels, value), frame.table_size)
            codes.append(found if frame.complete is None else found[frame.complete])
        elif na_fill:
            codes.append(np.full(frame.size, -1))
        else:
            raise DataError(
                f"newdata has no column {nodes[role].name!r}, which picks each row's fixed "
                "effect. Add it, or pass na_fill=True for the mean effect."
            )
    effects = _effects(fixed, codes, na_fill)
    return _where_estimable(fit, codes, frame, effects) if fit.absorbed else effects


def _found(fitted: Dimension, value: Value) -> Integers:
    """Each value's level among the fitted ones, or -1. The label "7" is the number 7."""
    known, found = ~value.missing(), np.full(value.size, -1)
    new = Dimension.of(value.take(known))
    if value.kind is fitted.levels.kind and value.kind in (Kind.NUMBER, *INSTANTS):
        places = pd.Index(fitted.levels.data).get_indexer(pd.Index(new.levels.data))
    else:
        places = spelled(fitted).get_indexer(spelled(new))
    found[known] = places[new.codes]
    return found


def spelled(dimension: Dimension) -> pd.Index:
    labels = dimension.labels
    return labels.astype(str).str.removesuffix(".0" if labels.dtype.kind == "f" else "")


def _effects(fixed: dict[str, LevelEffects], codes: list[Integers], na_fill: bool) -> Floats:
    effects, parts = np.zeros(len(codes[0])), [each.parts for each in fixed.values()]
    can_fill = na_fill and not parts[0].any()
    for each, own in zip(fixed.values(), codes, strict=True):
        effects += np.append(each.values, each.mean if can_fill else np.nan)[own]
    effects[parts[0][codes[0]] != parts[-1][codes[-1]]] = np.nan
    if unknown := int(np.isnan(effects).sum()):
        warn(
            f"The fit has no fixed effect for {counted(unknown, 'row')}, so the prediction there "
            "is NaN. In a connected panel, na_fill=True takes the mean effect for a new level."
        )
    return effects


def _where_estimable(
    fit: PanelFit, codes: list[Integers], frame: ModelFrame, effects: Floats
) -> Floats:
    """An absorbed regressor is part of the effects, and so must have the value that they imply."""
    panel, design = fit.panel, fit.recipe.design
    columns = design.names.isin(fit.absorbed)
    old = np.asfortranarray(panel.read()[0][:, :-1][:, columns])
    pairs = zip(panel.effects.coefficients(old), codes, strict=True)
    implied = np.sum([values[own] for values, own in pairs], axis=0)
    gaps = np.abs(predictors(design, frame).read()[:, columns] - implied)
    strays = (gaps > 1e-7 * np.abs(old).max(axis=0)).any(axis=1) | (np.min(codes, axis=0) < 0)
    if count := int((strays & ~np.isnan(effects)).sum()):
        warn(
            f"The effects absorb {listing(fit.absorbed, 4)}, so the fit cannot estimate "
            f"{counted(count, 'row')} of newdata with other values of it. The prediction is NaN."
        )
    return np.where(strays, np.nan, effects)
