"""Divide a model's rows into folds, and reduce each fold to its triangular factor."""

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Integers
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, RlinregError
from rlinreg.fitting.preparation import Prepared, check_tally
from rlinreg.fitting.reduced import check_triangle
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import as_factor
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.frame.values import Misuse
from rlinreg.solver.reduction import triangulate
from rlinreg.solver.triangle import Triangle
from rlinreg.solver.validation import lost_rank

_FIXED_SEED = 0


class Folds(NamedTuple):
    """The factors of the folds that have observations, and of all of them together.

    `shuffled` says that a shuffle that was not asked for made them.
    """

    triangles: list[Triangle]
    whole: Triangle
    shuffled: bool = False


def labelled_folds(model: Prepared, extra: str) -> Folds:
    """By the labels in one of the frame's extras."""
    return _checked(model, model.rows.reduce(partial(_by_label, model.design, extra)), 0)


def seeded_folds(model: Prepared, count: int, seed: int) -> Folds:
    reduced = model.rows.reduce_with(
        partial(_by_number, model.design), partial(_shuffled, count, seed)
    )
    return _checked(model, reduced, count)


def interleaved_folds(model: Prepared, count: int) -> Folds:
    """Row i is in fold i mod `count`."""
    return _checked(model, model.rows.reduce(partial(_in_turn, model.design, count)), count)


def fixed_folds(model: Prepared, count: int) -> Folds:
    """Interleaved, unless a fold then holds all of a level or dummy that a shuffle spreads out."""
    folds = interleaved_folds(model, count)
    if lost := lost_rank(folds.triangles, folds.whole, model.tolerances):
        shuffled = seeded_folds(model, count, _FIXED_SEED)
        if lost_rank(shuffled.triangles, shuffled.whole, model.tolerances) < lost:
            return shuffled._replace(shuffled=True)
    return folds


def _checked(model: Prepared, reduced: "_ByFold", fewest_rows: int) -> Folds:
    check_tally(reduced.tally, model.call)
    if reduced.tally.kept < fewest_rows:
        raise DataError(
            f"There are {fewest_rows:,} folds but only {reduced.tally.kept:,} rows. Ask for fewer."
        )
    whole = reduce(Triangle.merge, reduced.triangles.values())
    check_triangle(whole, model.design)
    triangles = [triangle for triangle in reduced.triangles.values() if triangle.observations]
    check_fold_count(len(triangles))
    return Folds(triangles, whole)


def check_fold_count(count: int) -> None:
    if count < 2:
        raise RlinregError("Cross-validation needs at least two folds that have rows.")


class _ByFold(NamedTuple):
    """The factor of each fold that has rows.

    With a `cycle`, folds are numbered from the first of these rows, so in a merge the later part's
    numbers move on by the count of rows before it. No part needs to know where it starts.
    """

    triangles: dict[Any, Triangle]
    tally: Tally
    cycle: int | None = None

    def merge(self, other: "_ByFold") -> "_ByFold":
        triangles = dict(self.triangles)
        for own_fold, triangle in other.triangles.items():
            fold = (own_fold + self.tally.kept) % self.cycle if self.cycle else own_fold
            triangles[fold] = triangles[fold].merge(triangle) if fold in triangles else triangle
        return _ByFold(triangles, self.tally.merge(other.tally), self.cycle)


def _in_turn(design: Design, count: int, frame: ModelFrame) -> _ByFold:
    tall = augmented(design, frame).held_if_small()
    folds = range(min(count, frame.size))
    triangles = {fold: triangulate(tall.take(slice(fold, None, count))) for fold in folds}
    return _ByFold(triangles, frame.tally, cycle=count)


def _by_number(design: Design, frame: ModelFrame, numbers: Integers) -> _ByFold:
    tall = augmented(design, frame).held_if_small()
    members = pd.Series(numbers).groupby(numbers).indices
    triangles = {fold: triangulate(tall.take(np.asarray(rows))) for fold, rows in members.items()}
    return _ByFold(triangles, frame.tally)


def _by_label(design: Design, extra: str, frame: ModelFrame) -> _ByFold:
    try:
        groups = as_factor(frame.extras[extra])
    except Misuse as misuse:
        raise explained(misuse, extra) from None
    folds = _by_number(design, frame, groups.data)
    # A partition's codes are its own, so folds merge by label.
    triangles = {groups.labels[code]: triangle for code, triangle in folds.triangles.items()}
    return _ByFold(triangles, frame.tally)


def _shuffled(count: int, seed: int, rows: int) -> Any:
    numbers = np.resize(np.arange(min(count, rows), dtype=np.min_scalar_type(count)), rows)
    np.random.default_rng(seed).shuffle(numbers)
    return numbers
