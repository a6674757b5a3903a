"""Cross-validate every count of components from the folds' factors."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import RlinregError
from rlinreg.fitting.preparation import Prepared
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.components.solver import total_squares
from rlinreg.porting import with_field_hints
from rlinreg.progress import progress
from rlinreg.selection.cross_validation import folds as folding
from rlinreg.selection.cross_validation.held_out import training_factors

Scheme = Literal["none", "CV", "LOO"]
SegmentType = Literal["random", "consecutive", "interleaved"]
_SEGMENTS = "a count, or lists of positions from 0 that have each row once"


@with_field_hints
class Validation(NamedTuple):
    """`PRESS` is the held-out RSS with 1, 2, ... components, and `PRESS0` that with none.

    `adj` is the folds' fits' mean squared error on all the rows, which the adjusted estimate uses.
    """

    segments: int
    segment_type: str
    PRESS0: float
    PRESS: Floats
    adj: Floats

    def __str__(self) -> str:
        return f"Cross-validated using {self.segments} {self.segment_type} segments."


def read_segments(name: str, given: Any) -> int | tuple[tuple[int, ...], ...]:
    if not pd.api.types.is_list_like(given):
        return folding.read_fold_count(name, given)
    lists = list(given)
    if not all(map(pd.api.types.is_list_like, lists)):
        raise RlinregError(f"{name} must be {_SEGMENTS}. Pass a label for each row as folds=.")
    arrays = [checks.finite_array(name, each, _SEGMENTS) for each in lists]
    positions = np.sort(np.concatenate([[], *arrays]))
    if len(arrays) < 2 or (positions != np.arange(len(positions))).any():
        raise RlinregError(f"{name} must be {_SEGMENTS}.")
    return tuple(tuple(each.astype(int).tolist()) for each in arrays)


def _listed(segments: tuple[tuple[int, ...], ...], count: int, rows: int) -> Integers:
    if (listed := sum(map(len, segments))) != rows:
        raise RlinregError(f"segments lists {listed:,} rows, but {rows:,} are fitted.")
    numbers = np.empty(rows, dtype=np.intp)
    for number, positions in enumerate(segments):
        numbers[list(positions)] = number
    return numbers


def chosen_folding(model: Prepared) -> tuple[folding.Folding, str] | None:
    """The folds that the call asks for, with R's words for them."""
    call = model.call
    kind, segments, order, seed = (
        call.options[name] for name in ("validation", "segments", "segment_type", "seed")
    )
    is_labelled, is_listed = "folds" in call.per_row, isinstance(segments, tuple)
    if kind != "CV":
        if is_labelled or is_listed:
            raise RlinregError('Folds of your own need validation="CV".')
        if kind == "none":
            return None
        return folding.interleaved(model.rows.whole('validation="LOO"').size), "leave-one-out"
    if is_labelled and is_listed:
        raise RlinregError("segments and folds both give the folds. Pass only one.")
    if seed is not None and (is_labelled or is_listed or order != "random"):
        raise RlinregError(
            "seed shuffles rows among a count of random segments. Leave it out here."
        )
    if is_labelled:
        return folding.Labelled("folds"), "user supplied"
    if is_listed:
        return folding.Numbered(len(segments), partial(_listed, segments)), "user supplied"
    if order == "random":
        return folding.shuffled(segments, seed), order
    return (folding.consecutive if order == "consecutive" else folding.interleaved)(segments), order


def validate(folds: folding.Folds, words: str, path: Callable[[Triangle], Floats]) -> Validation:
    """`path` has a column of coefficients for 0, 1, 2, ... components."""
    whole, count = folds.whole, len(folds.triangles)
    rows, totals = whole.observations, np.zeros((2, 1))
    pairs = zip(folds.triangles, training_factors(folds.triangles), strict=True)
    for held_out, training in progress(pairs, "Cross-validating", count):
        coefficients = path(training)[:, 1:]
        share = held_out.observations / rows**2
        totals = totals + np.array([held_out.rss(coefficients), share * whole.rss(coefficients)])
    # Whatever the folds, pls leaves out one row at a time for the mean alone.
    alone = total_squares(whole) * (rows / (rows - 1)) ** 2
    return Validation(count, words, alone, *totals)
