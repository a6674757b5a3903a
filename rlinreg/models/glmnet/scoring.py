"""Fit a path without each fold, and score it on that fold."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import DataError
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glmnet.estimation import Sample, family_of, in_memory_purpose
from rlinreg.models.glmnet.families import Measure, area_under_curve
from rlinreg.models.glmnet.solver.elastic_net import Path, Settings, gaussian_path
from rlinreg.progress import progress
from rlinreg.rows.base import Total
from rlinreg.selection.cross_validation import folds as folding
from rlinreg.selection.cross_validation.held_out import Scores, training_factors

# For each fold, the coefficients fitted without it, at each λ of the path of all the rows.
FoldPaths = dict[Hashable, Floats]


class Refits(NamedTuple):
    """An empty fold has only rows of zero weight.

    `held_out` has the folds' own factors, if the model is fitted on factors.
    """

    path: Path
    tally: Tally
    without: FoldPaths
    has_empty_folds: bool
    held_out: list[Triangle] | None = None


def refit(model: Prepared, settings: Settings, folds: folding.Folding) -> Refits:
    if family_of(model.call).likelihood:
        sample = Sample(model)
        members = folding.fold_members(model, folds, in_memory_purpose(model))
        path = sample.path(settings)
        paths = (sample.path(settings, without=rows, whole=path) for rows in members.values())
        has_empty_folds = sum(map(len, members.values())) < sample.tally.kept
        return Refits(path, sample.tally, _aligned(path, list(members), paths), has_empty_folds)
    factors = folding.fold_factors(model, folds)
    path = gaussian_path(factors.whole, settings)
    paths = (gaussian_path(each, settings) for each in training_factors(factors.triangles))
    without = _aligned(path, factors.labels, paths)
    return Refits(path, factors.tally, without, factors.has_empty_folds, factors.triangles)


def _aligned(whole: Path, labels: list[Hashable], paths: Iterator[Path]) -> FoldPaths:
    """As in R, each fold has a default sequence of its own, which is read at the whole's λ."""
    aligned = {}
    for label in progress(labels, "Folds"):
        try:
            aligned[label] = next(paths).at(whole.lambdas)
        except DataError as error:
            raise DataError(
                f"Without one of the folds, there is no fit. {error} Use other folds."
            ) from None
    return aligned


@np.errstate(over="ignore", invalid="ignore")
def held_out_scores(
    model: Prepared, refits: Refits, folds: folding.Folding, scoring: Measure, grouped: bool
) -> Scores:
    """The mean score at each λ, with its spread over the folds if `grouped`, or over the rows.

    The Poisson mean of a held-out outlier may overflow, and the score is then infinite.
    """
    if refits.held_out and grouped and scoring != family_of(model.call).measures["mae"]:
        weights = np.array([each.weight for each in refits.held_out])
        rss = list(map(Triangle.rss, refits.held_out, refits.without.values()))
        return Scores.weighted(rss / weights[:, None], weights)
    each = partial(_sums, model.design, refits.without, scoring)
    sums = np.array([total.value for total in folding.by_fold(model, folds, each).values()])
    # A fold that holds only one class has no AUC.
    weights, totals, squares = sums[~np.isnan(sums).any(axis=(1, 2))].swapaxes(0, 1)
    if len(weights) < 2:
        raise DataError("AUC needs both classes in at least two folds. Use other folds.")
    if grouped:
        return Scores.weighted(totals / weights, weights[:, 0])
    rows, mean = refits.path.observations, totals.sum(axis=0) / weights.sum(axis=0)
    return Scores(rows, mean, rows * (squares.sum(axis=0) / weights.sum(axis=0) - mean**2).clip(0))


def held_out_links(
    design: Design, coefficients: Floats, frame: ModelFrame, rows: Integers
) -> Iterator[tuple[Integers, Floats]]:
    """Blocks of the rows, each with its linear predictors."""
    for part, eta in predictors(design, frame).take(rows).products(coefficients):
        yield rows[part], eta if frame.offset is None else eta + frame.offset[rows[part], None]


def _sums(
    design: Design, paths: FoldPaths, measure: Measure, frame: ModelFrame, members: folding.Members
) -> dict[Hashable, Total]:
    """For each fold and λ, the weighted sums of 1, the loss and its square."""
    y, weights = frame.response, np.ones(frame.size) if frame.weights is None else frame.weights
    assert y is not None
    totals = {}
    for fold in (fold for fold in members if fold in paths):
        counted = members[fold][weights[members[fold]] > 0]
        blocks = held_out_links(design, paths[fold], frame, counted)
        sums = np.zeros((3, paths[fold].shape[1]))
        sums[0] = weight = weights[counted].sum()
        if measure.loss:
            for rows, eta in blocks:
                losses = measure.loss(y[rows, None], eta)
                sums[1:] += weights[rows] @ losses, weights[rows] @ np.square(losses)
        else:
            # A fold's AUC stands for the loss of each of its rows.
            eta = np.vstack([eta for _, eta in blocks])
            areas = area_under_curve(y[counted], eta, weights[counted])
            sums[1:] = weight * areas, weight * areas**2
        totals[fold] = Total(sums)
    return totals
