"""Cross-validate least squares by squared error, on factors alone, in memory or on Dask."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle
from rlinreg.selection.cross_validation.folds import Folding, Members, by_fold, check_fold_count
from rlinreg.selection.cross_validation.held_out import training_factors
from rlinreg.selection.cross_validation.left_out import Downdate


class Losses(NamedTuple):
    """Sums over folds, each times its count of rows, of the cost on the fold and on all the rows.

    `short` counts the folds without which some coefficient cannot be estimated.
    """

    folds: int = 0
    rows: int = 0
    held_out: float = 0.0
    overall: float = 0.0
    short: int = 0

    def merge(self, other: "Losses") -> "Losses":
        return Losses._make(map(add, self, other))


def short_of(rank: int, coefficients: Floats) -> int:
    """How many of the columns of coefficients estimate fewer than `rank`."""
    return int(np.sum((~np.isnan(coefficients)).sum(axis=0) < rank))


class _Factors(NamedTuple):
    """Some rows as they are fitted, and as they are scored, which is with no weights."""

    weighted: Triangle
    plain: Triangle

    def merge(self, other: "_Factors") -> "_Factors":
        return _Factors(self.weighted.merge(other.weighted), self.plain.merge(other.plain))


def _fold_factors(design: Design, frame: ModelFrame, members: Members) -> dict[Hashable, _Factors]:
    frames = [frame]
    if frame.weights is not None:
        frames.append(replace(frame, weights=np.sign(frame.weights)))
    talls = [augmented(design, each).held_if_small() for each in frames]
    factors = {fold: [triangulate(t.take(rows)) for t in talls] for fold, rows in members.items()}
    return {fold: _Factors(each[0], each[-1]) for fold, each in factors.items()}


def _all_factors(design: Design, frame: ModelFrame) -> _Factors:
    return _fold_factors(design, frame, {0: np.arange(frame.size)})[0]


def squared_errors(model: Prepared, folding: Folding | None) -> tuple[Losses, float]:
    """The losses of the folds, or with None of single rows, and the whole fit's own cost."""
    if folding is None:
        folds = [model.rows.reduce(partial(_all_factors, model.design))]
    else:
        every = by_fold(model, folding, partial(_fold_factors, model.design)).values()
        folds = [each for each in every if each.plain.observations]
    weighted, plain = reduce(_Factors.merge, folds)
    solution, rows = least_squares(weighted, model.tolerances), plain.observations
    check_fold_count(len(folds) if folding else rows)
    apparent = float(plain.rss(solution.effective[:, None])[0]) / rows
    if folding is None:
        downdate = Downdate(solution, model.tolerances, rows)
        return model.rows.reduce(partial(_one_by_one, model.design, downdate, plain)), apparent
    losses = Losses()
    for fold, training in zip(folds, training_factors([f.weighted for f in folds]), strict=True):
        refit = least_squares(training, model.tolerances)
        held_out, overall = (each.rss(refit.effective[:, None])[0] for each in (fold.plain, plain))
        size, short = fold.plain.observations, short_of(len(solution.kept), refit.coefficients)
        losses = losses.merge(Losses(1, size, held_out, size * overall / rows, short))
    return losses, apparent


def _one_by_one(design: Design, downdate: Downdate, plain: Triangle, frame: ModelFrame) -> Losses:
    losses = Losses()
    for block, coefficients in downdate.without_each(augmented(design, frame)):
        short = short_of(len(downdate.solution.kept), coefficients)
        effective = np.nan_to_num(coefficients)
        misses = block[:, -1] - np.einsum("ij,ji->i", block[:, :-1], effective)
        overall = plain.rss(effective).sum() / plain.observations
        losses = losses.merge(Losses(len(block), len(block), misses @ misses, overall, short))
    return losses
