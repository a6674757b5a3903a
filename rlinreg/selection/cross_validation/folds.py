"""The one way to divide a model's rows into folds, and to get each fold's rows or factor."""

from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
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
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle
from rlinreg.rows.base import Result
from rlinreg.selection.cross_validation.held_out import lost_rank

_FIXED_SEED = 0

# The positions in a frame of each fold's rows, by the fold's label or number.
Members = dict[Hashable, Integers]
# Summarises each fold of a frame. Like any function of frames, it must pickle.
OfMembers = Callable[[ModelFrame, Members], dict[Hashable, Result]]


class Numbered(NamedTuple):
    """`number` makes the fold of each row from `folds` and the count of rows."""

    folds: int
    number: Callable[[int, int], Integers]


class Labelled(NamedTuple):
    """By the labels in one of the frame's extras."""

    extra: str


Folding = Numbered | Labelled


def read_fold_count(name: str, given: Any) -> int:
    return checks.count(name, given, 2, 10**9)


read_seed = checks.optional(checks.count, lowest=0, highest=2**63)


def shuffled(count: int, seed: int | None = None) -> Numbered:
    """Folds as even as can be, in a random order that only the seed changes."""
    return Numbered(count, partial(_shuffled, _FIXED_SEED if seed is None else seed))


def interleaved(count: int) -> Numbered:
    """Row i is in fold i mod `count`."""
    return Numbered(count, _interleaved)


def consecutive(count: int) -> Numbered:
    """Runs of rows, the longer ones first."""
    return Numbered(count, _consecutive)


def labelled_or_shuffled(model: Prepared, extra: str, count: int, seed: int | None) -> Folding:
    """By the labels that the call gave as `extra`, if it gave any."""
    if extra not in model.call.per_row:
        return shuffled(count, seed)
    if seed is not None:
        raise RlinregError(
            f"seed shuffles rows among a count of folds. With {extra}, leave it out."
        )
    return Labelled(extra)


def _interleaved(count: int, rows: int) -> Any:
    return np.resize(np.arange(min(count, rows), dtype=np.min_scalar_type(count)), rows)


def _consecutive(count: int, rows: int) -> Integers:
    return np.sort(_interleaved(count, rows))


def _shuffled(seed: int, count: int, rows: int) -> Integers:
    numbers = _interleaved(count, rows)
    np.random.default_rng(seed).shuffle(numbers)
    return numbers


class Folds(NamedTuple):
    """The factors of the folds that have observations, and of all of them together.

    `shuffled` says that a shuffle that was not asked for made them.
    """

    labels: list[Hashable]
    triangles: list[Triangle]
    whole: Triangle
    tally: Tally
    has_empty_folds: bool
    shuffled: bool = False


def fold_factors(model: Prepared, folding: Folding) -> Folds:
    """For a model that is fitted on factors. It reads the rows once, in memory or on Dask."""
    return _folds(model, _reduced(model, folding, partial(_triangles, model.design)))


def by_fold(model: Prepared, folding: Folding, each: OfMembers[Result]) -> dict[Hashable, Result]:
    """Any summary of each fold's rows that merges, such as their total loss."""
    return _reduced(model, folding, each).summaries


def fold_members(model: Prepared, folding: Folding, purpose: str) -> Members:
    """For a model that is refitted on rows: positions in the frame, which must be in memory.

    A fold whose every weight is 0 is left out.
    """
    frame = model.rows.whole(purpose)
    _check_rows(model, frame.tally, folding)
    if isinstance(folding, Labelled):
        members = _labelled_members(frame, folding.extra)
    else:
        members = _members(folding.number(folding.folds, frame.size))
    if frame.weights is not None:
        members = {fold: rows for fold, rows in members.items() if frame.weights[rows].any()}
    check_fold_count(len(members))
    return members


def factors_in_turn(model: Prepared, count: int) -> Folds:
    """As `fold_factors` of interleaved folds, but with no need to count partitions' rows first."""
    reduced = model.rows.reduce(partial(_in_turn, model.design, count))
    _check_rows(model, reduced.tally, interleaved(count))
    return _folds(model, reduced)


def fixed_folds(model: Prepared, count: int) -> Folds:
    """Interleaved, unless a fold then holds all of a level or dummy that a shuffle spreads out."""
    folds = factors_in_turn(model, count)
    if lost := lost_rank(folds.triangles, folds.whole, model.tolerances):
        mixed = fold_factors(model, shuffled(count))
        if lost_rank(mixed.triangles, mixed.whole, model.tolerances) < lost:
            return mixed._replace(shuffled=True)
    return folds


def check_fold_count(count: int) -> None:
    if count < 2:
        raise RlinregError("Cross-validation needs at least two folds that have rows.")


class _ByFold(NamedTuple):
    """A summary of each fold that has rows.

    With a `cycle`, folds are numbered from the first of these rows, so in a merge the later part's
    numbers move on by the count of rows before it. No part needs to know where it starts.
    """

    summaries: dict[Any, Any]
    tally: Tally
    cycle: int | None = None

    def merge(self, other: "_ByFold") -> "_ByFold":
        summaries = dict(self.summaries)
        for own_fold, summary in other.summaries.items():
            fold = (own_fold + self.tally.kept) % self.cycle if self.cycle else own_fold
            summaries[fold] = summaries[fold].merge(summary) if fold in summaries else summary
        return _ByFold(summaries, self.tally.merge(other.tally), self.cycle)


def _reduced(model: Prepared, folding: Folding, each: OfMembers[Any]) -> _ByFold:
    if isinstance(folding, Labelled):
        reduced = model.rows.reduce(partial(_by_label, each, folding.extra))
    else:
        numbers = partial(folding.number, folding.folds)
        reduced = model.rows.reduce_with(partial(_by_number, each), numbers)
    _check_rows(model, reduced.tally, folding)
    return reduced


def _check_rows(model: Prepared, tally: Tally, folding: Folding) -> None:
    check_tally(tally, model.call)
    if isinstance(folding, Numbered) and tally.kept < folding.folds:
        raise DataError(
            f"There are {folding.folds:,} folds but only {tally.kept:,} rows. Ask for fewer."
        )


def _folds(model: Prepared, reduced: _ByFold) -> Folds:
    whole = reduce(Triangle.merge, reduced.summaries.values())
    check_triangle(whole, model.design)
    used = {fold: each for fold, each in reduced.summaries.items() if each.observations}
    check_fold_count(len(used))
    has_empty_folds = len(used) < len(reduced.summaries)
    return Folds(list(used), list(used.values()), whole, reduced.tally, has_empty_folds)


def _triangles(design: Design, frame: ModelFrame, members: Members) -> dict[Hashable, Triangle]:
    tall = augmented(design, frame).held_if_small()
    return {fold: triangulate(tall.take(rows)) for fold, rows in members.items()}


def _in_turn(design: Design, count: int, frame: ModelFrame) -> _ByFold:
    tall = augmented(design, frame).held_if_small()
    folds = range(min(count, frame.size))
    triangles = {fold: triangulate(tall.take(slice(fold, None, count))) for fold in folds}
    return _ByFold(triangles, frame.tally, cycle=count)


def _by_number(each: OfMembers[Any], frame: ModelFrame, numbers: Integers) -> _ByFold:
    return _ByFold(each(frame, _members(numbers)), frame.tally)


def _by_label(each: OfMembers[Any], extra: str, frame: ModelFrame) -> _ByFold:
    return _ByFold(each(frame, _labelled_members(frame, extra)), frame.tally)


def _members(numbers: Integers) -> dict[Any, Integers]:
    groups = pd.Series(numbers).groupby(numbers).indices
    return {fold: np.asarray(rows) for fold, rows in groups.items()}


def _labelled_members(frame: ModelFrame, extra: str) -> Members:
    try:
        groups = as_factor(frame.extras[extra])
    except Misuse as misuse:
        raise explained(misuse, extra) from None
    # A partition's codes are its own, so folds merge by label.
    return {groups.labels[code]: rows for code, rows in _members(groups.data).items()}
