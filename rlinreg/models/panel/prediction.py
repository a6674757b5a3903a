"""Predictions of a panel model, on the scale of the response and with its fixed effects."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.design.pieces import linear_predictor, predictors
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, RlinregError, counted, listing, warn
from rlinreg.fitting.new_levels import averages_new_levels
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.panel_index import Dimension
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import Table
from rlinreg.frame.values import INSTANTS, Kind, Value
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import fitted, predict
from rlinreg.linalg.dense import column_norms
from rlinreg.marginal_means.effects.responses import Groups, Response, response
from rlinreg.models.panel.effects import level_effects
from rlinreg.models.panel.fit import LevelEffects, PanelFit
from rlinreg.models.panel.index import (
    ROLES,
    ROW_NUMBER,
    check_in_memory,
    index_levels,
    readable_periods,
    row_numbers,
    with_columns,
)
from rlinreg.models.panel.notes import shifts_of
from rlinreg.models.panel.transformation import TRANSFORMATIONS
from rlinreg.rows.base import Absent
from rlinreg.rows.labels import PerRow


@register(predict, PanelFit)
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
        linear_predictor, fit.recipe.design, fit.estimated.zero_filled(fit.solution.effective)
    )
    if newdata is None:
        if fit.estimator != "within":
            return fit.rows.per_row(means)
        # Rows of zero weight are not in the panel, so they are looked up as new ones are.
        fixed, extras = level_effects(fit), fit.panel.frame.extras
        codes = [_found(each.levels, extras[role]) for role, each in fixed.items()]
        effects = _effects(fixed, codes, na_fill)
        return fit.rows.per_row(lambda frame: means(frame) + effects)
    has_dropped = bool(fit.collinear or fit.absorbed)
    if has_dropped and isinstance(fit.rows, Absent):
        raise DataError(
            f"The fit has no estimate for {listing(fit.collinear or fit.absorbed, 4)}, and a saved "
            "fit lacks the rows that tell where that matters. Leave that out of the formula, and "
            "fit again."
        )
    newdata = _with_index(fit, newdata)
    table = fit.recipe.form.open(newdata)
    if fit.estimator != "within" and not has_dropped:
        return fit.recipe.new_rows(newdata).per_row(means)
    check_in_memory(table)

    def predictions(frame: ModelFrame) -> Floats:
        values, codes = means(frame), []
        if fit.estimator == "within":
            fixed = level_effects(fit)
            codes = _new_codes(fit, fixed, table, frame, na_fill)
            values = values + _effects(fixed, codes, na_fill or averages_new_levels(fit))
        return _where_estimable(fit, codes, frame, values) if has_dropped else values

    return fit.recipe.new_rows(newdata).per_row(predictions)


def _with_index(fit: PanelFit, newdata: Any) -> Any:
    """The new rows, with the index as columns that a formula can read."""
    table, index = fit.recipe.form.open(newdata), fit.recipe.memory.index
    levels = {k: v for k, v in index_levels(table).items() if k in index and k not in table}
    columns = levels | readable_periods(table, index)
    individual, time = index
    # The order of new rows serves their lags, but does not tell which fitted period each is in.
    if time == ROW_NUMBER and shifts_of(fit) and "time" not in fit.roles:
        check_in_memory(table)
        if individual in table or individual in levels:
            individuals = levels[individual] if individual in levels else table.column(individual)
            columns[time] = row_numbers(individuals, individual)
    return with_columns(table, columns).source if columns else newdata


def _new_codes(
    fit: PanelFit, fixed: dict[str, LevelEffects], table: Table, frame: ModelFrame, na_fill: bool
) -> list[Integers]:
    nodes, codes = dict(zip(ROLES, fit.recipe.memory.index.values(), strict=True)), []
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
    return codes


def _found(fitted: Dimension, value: Value) -> Integers:
    """Each value's level among the fitted ones, or -1. The label "7" is the number 7."""
    known, found = ~value.missing(), np.full(value.size, -1)
    new = Dimension.of(value.take(known))
    if value.kind is fitted.levels.kind and value.kind in (Kind.NUMBER, *INSTANTS):
        places = pd.Index(fitted.levels.data).get_indexer(pd.Index(new.levels.data))
    else:
        places = spelled(fitted).get_indexer(spelled(new))
        if (places < 0).any():
            _check_same_type(fitted, new, places < 0)
    found[known] = places[new.codes]
    return found


def _check_same_type(fitted: Dimension, new: Dimension, is_unmatched: Mask) -> None:
    """Refuse to take 1001 for a new individual beside "01001", or a date beside Periods."""
    if len({_type_of(fitted), _type_of(new)}) == 1:
        return
    old, given = (
        pd.to_numeric(pd.Series(spelled(each)), errors="coerce") for each in (fitted, new)
    )
    is_respelled = given[is_unmatched].dropna().isin(old).any()
    if is_respelled or (is_unmatched.all() and (old.hasnans or given.hasnans)):
        raise DataError(
            f"The index was fitted as {_type_of(fitted)} ({listing(fitted.labels, 3)}), but "
            f"newdata gives it as {_type_of(new)} ({listing(new.labels[is_unmatched], 3)}), which "
            "do not match. Convert it to the type and spelling that it had in the fit."
        )


def _type_of(dimension: Dimension) -> str:
    if dimension.levels.kind in INSTANTS:
        return "dates"
    return "numbers" if pd.api.types.is_numeric_dtype(dimension.labels) else "labels"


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
    fit: PanelFit, codes: list[Integers], frame: ModelFrame, values: Floats
) -> Floats:
    """A dropped column follows from the others and the effects, as it must in a new row too."""
    panel, (relations, misfit) = fit.panel, _relations(fit)
    old = panel.read()[0][:, :-1]
    tolerances = np.maximum(fit.call.tol * np.abs(old).max(axis=0) @ np.abs(relations), 2 * misfit)
    excess = predictors(fit.recipe.design, frame).read() @ relations
    if codes:
        absorbed = np.asfortranarray(old @ relations)
        for effects, own in zip(panel.effects.coefficients(absorbed), codes, strict=True):
            excess -= np.where(own[:, None] < 0, 0, effects[own])
        # A new level has no known value of a column that the effects absorb.
        if (np.abs(absorbed) > tolerances).any():
            excess[np.min(codes, axis=0) < 0] = np.inf
    is_unknown = (np.abs(excess) > tolerances).any(axis=1)
    if count := int((is_unknown & ~np.isnan(values)).sum()):
        warn(
            f"The fit has no estimate for {listing(fit.absorbed + fit.collinear, 4)}, so it cannot "
            f"estimate {counted(count, 'row')} of newdata with other values of it. The prediction "
            "is NaN."
        )
    return np.where(is_unknown, np.nan, values)


def _relations(fit: PanelFit) -> tuple[Floats, Floats]:
    """Combinations of the design's columns, one for each that was dropped, which the fit cannot
    tell from 0, and the most that each is in a transformed row."""
    matrix = TRANSFORMATIONS[fit.estimator](fit.panel).matrix[:, :-1]
    width, kept = fit.recipe.design.width, np.array(fit.estimated.columns)
    # A within model has no column for the intercept.
    first = width - matrix.shape[1]
    dropped = np.setdiff1d(np.arange(first, width), kept)
    norms = column_norms(matrix[:, kept - first])
    slopes = np.linalg.lstsq(matrix[:, kept - first] / norms, matrix[:, dropped - first])[0]
    relations = np.zeros((width, len(dropped)))
    relations[dropped], relations[kept] = np.eye(len(dropped)), -slopes / norms[:, None]
    return relations, np.abs(matrix @ relations[first:]).max(axis=0)


@register(response, PanelFit)
def _response(fit: PanelFit) -> Response:
    """Fixed effects cancel from a difference of two predictions, so they are left out."""
    design, kept = fit.recipe.design, list(fit.estimated.columns)
    order = [*kept, *np.setdiff1d(np.arange(design.width), kept)]
    why = f'A panel fit with model="{fit.estimator}" has no covariance for the level of its means.'
    return Response(
        partial(linear_predictor, design, fit.estimated.zero_filled(fit.solution.effective)),
        partial(_gradients, design, order),
        partial(_is_estimable, fit, order) if fit.collinear or fit.absorbed else None,
        why_no_level=why if fit.estimator in ("within", "fd") else "",
    )


def _gradients(
    design: Design, order: list[int], frame: ModelFrame, _: Floats, groups: Groups
) -> Floats:
    return groups.totals(predictors(design, frame))[:, None, order]


def _is_estimable(fit: PanelFit, order: list[int], gradients: Floats) -> Mask:
    """Each gradient is measured against the columns' sizes, so that their units do not matter."""
    relations = _relations(fit)[0][order]
    sizes = column_norms(fit.panel.read()[0][:, :-1])
    sizes = np.append(np.ones(len(order) - len(sizes)), sizes)[order]
    largest = np.abs(gradients / np.where(sizes > 0, sizes, np.inf)).max(axis=1)
    allowed = fit.call.tol * np.outer(largest, sizes @ np.abs(relations))
    return np.asarray((np.abs(gradients @ relations) <= allowed).all(axis=1))
