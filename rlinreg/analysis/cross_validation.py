"""Divide a problem's rows into folds, and score a grid of λ on them."""

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, RlinregError
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import as_factor
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.frame.values import Misuse
from rlinreg.model.problem import Problem, check_tally
from rlinreg.model.reduced import check_triangle, reduce_rows
from rlinreg.solver.least_squares import LeastSquares, least_squares
from rlinreg.solver.reduction import triangulate
from rlinreg.solver.ridge import RidgePath, ridge_path
from rlinreg.solver.triangle import Triangle
from rlinreg.solver.validation import Scores, fold_scores, leave_one_out_scores


class _Folds(NamedTuple):
    """The factor of each fold that has rows.

    With a `cycle`, folds are numbered from the first of these rows, so in a merge the later part's
    numbers move on by the count of rows before it. No part needs to know where it starts.
    """

    triangles: dict[Any, Triangle]
    tally: Tally
    cycle: int | None = None

    def merge(self, other: "_Folds") -> "_Folds":
        triangles = dict(self.triangles)
        for own_fold, triangle in other.triangles.items():
            fold = (own_fold + self.tally.kept) % self.cycle if self.cycle else own_fold
            triangles[fold] = triangles[fold].merge(triangle) if fold in triangles else triangle
        return _Folds(triangles, self.tally.merge(other.tally), self.cycle)


def _in_turn(design: Design, count: int, frame: ModelFrame) -> _Folds:
    tall = augmented(design, frame).held_if_small()
    folds = range(min(count, frame.size))
    triangles = {fold: triangulate(tall.take(slice(fold, None, count))) for fold in folds}
    return _Folds(triangles, frame.tally, cycle=count)


def _by_number(design: Design, frame: ModelFrame, numbers: Integers) -> _Folds:
    tall = augmented(design, frame).held_if_small()
    members = pd.Series(numbers).groupby(numbers).indices
    triangles = {fold: triangulate(tall.take(np.asarray(rows))) for fold, rows in members.items()}
    return _Folds(triangles, frame.tally)


def _by_label(design: Design, frame: ModelFrame) -> _Folds:
    try:
        groups = as_factor(frame.extras["folds"])
    except Misuse as misuse:
        raise explained(misuse, "folds") from None
    folds = _by_number(design, frame, groups.data)
    # A partition's codes are its own, so folds merge by label.
    triangles = {groups.labels[code]: triangle for code, triangle in folds.triangles.items()}
    return _Folds(triangles, frame.tally)


def _shuffled(count: int, seed: int, rows: int) -> Any:
    numbers = np.resize(np.arange(min(count, rows), dtype=np.min_scalar_type(count)), rows)
    np.random.default_rng(seed).shuffle(numbers)
    return numbers


def k_fold(
    problem: Problem, lambdas: Floats, count: int, seed: int | None
) -> tuple[Scores, Triangle]:
    """The scores, and the factor of all the rows. A request's fold labels override `count`."""
    request, design = problem.request, problem.design
    if request.groups:
        folds = problem.rows.reduce(partial(_by_label, design))
    elif seed is None:
        folds = problem.rows.reduce(partial(_in_turn, design, count))
    else:
        folds = problem.rows.reduce_with(
            partial(_by_number, design), partial(_shuffled, count, seed)
        )
    check_tally(folds.tally, request)
    if not request.groups and folds.tally.kept < count:
        raise DataError(
            f"There are {count:,} folds but only {folds.tally.kept:,} rows. Pass a smaller folds=."
        )
    whole = reduce(Triangle.merge, folds.triangles.values())
    check_triangle(whole, design)
    triangles = [triangle for triangle in folds.triangles.values() if triangle.observations]
    _check_fold_count(len(triangles))
    return fold_scores(triangles, lambdas, design.intercept, request.convention), whole


def leave_one_out(problem: Problem, lambdas: Floats) -> tuple[Scores, Triangle]:
    request, design = problem.request, problem.design
    if request.convention.standardize:
        # Each fold has its own scaling, so there is no shortcut from the full fit.
        frame = problem.rows.whole('folds="loo" with standardize=True')
        return k_fold(problem, lambdas, frame.size, seed=None)
    whole = reduce_rows(problem).triangle
    _check_fold_count(whole.observations)
    path = ridge_path(whole, design.intercept, request.convention)
    scores = problem.rows.reduce(partial(_left_out, design, path, least_squares(whole), lambdas))
    return scores, whole


def _left_out(
    design: Design, path: RidgePath, ordinary: LeastSquares, lambdas: Floats, frame: ModelFrame
) -> Scores:
    return leave_one_out_scores(augmented(design, frame), path, ordinary, lambdas)


def _check_fold_count(count: int) -> None:
    if count < 2:
        raise RlinregError("Cross-validation needs at least two folds that have rows.")
