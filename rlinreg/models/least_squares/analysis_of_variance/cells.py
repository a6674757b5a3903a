"""The tables of an analysis of variance: each term's effects or means in the cells of its factors.

A term's effects are the part of the fitted values that it adds to the terms before it. Its means
add the grand mean and the effects of the terms that it contains.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.formula.terms import Term, label
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.rows.base import Total


class Cells(NamedTuple):
    """Arrays with an axis for each factor. `sizes` sums the weights, and `counts` the rows."""

    levels: dict[str, tuple[str, ...]]
    values: Floats
    sizes: Floats
    counts: Floats


def factor_terms(fit: LeastSquaresFit, argument: str, chosen: Any) -> list[Term]:
    """The chosen terms, or all that are made of factors alone and are not wholly aliased."""
    design, is_kept = fit.design, ~np.isnan(fit.solution.coefficients)
    terms = {
        term.label: term.variables
        for term, span in zip(design.terms, design.spans, strict=True)
        if is_kept[span].any() and all(design.variables[text].levels for text in term.variables)
    }
    if not terms:
        raise RlinregError(
            "The model has no factor. If numbers stand for groups, write factor(x) in the formula."
        )
    if chosen is None:
        return list(terms.values())
    names = list(chosen) if pd.api.types.is_list_like(chosen) else [chosen]
    for name in names or [None]:
        if not isinstance(name, str) or name not in terms:
            advice = suggestion(str(name), terms) or f" Those are {listing(terms)}."
            raise RlinregError(
                f"{argument} names {listing([name])}, which is not among the model's terms that "
                f"are made of factors.{advice}"
            )
    return [terms[name] for name in dict.fromkeys(names)]


def term_cells(fit: LeastSquaresFit, terms: list[Term], as_means: bool) -> dict[str, Cells]:
    design, solved = fit.design, fit.solution
    masks = np.zeros((design.width, len(terms)))
    masks[: int(design.intercept)] = as_means
    for mask, term in zip(masks.T, terms, strict=True):
        for other, span in zip(design.terms, design.spans, strict=True):
            mask[span] = set(other.variables) <= set(term) if as_means else other.variables == term
    parts = solved.covariance_root @ (masks[solved.kept] * solved.effects[:, None])
    totals = fit.rows.reduce(partial(_totals, design, terms, solved.zero_filled(parts))).value
    cells, start = {}, 0
    for term in terms:
        levels = _levels(design, term)
        shape = [len(each) for each in levels.values()]
        sums, sizes, counts = totals[:, start : start + math.prod(shape)].reshape(3, *shape)
        cells[label(term)] = Cells(levels, sums / np.where(sizes, sizes, np.nan), sizes, counts)
        start += math.prod(shape)
    return cells


def _levels(design: Design, term: Term) -> dict[str, tuple[str, ...]]:
    return {text: levels.labels for text in term if (levels := design.variables[text].levels)}


def _totals(design: Design, terms: list[Term], coefficients: Floats, frame: ModelFrame) -> Total:
    matrix, weights, totals = predictors(design, frame), frame.weights, []
    for term, column in zip(terms, coefficients.T, strict=True):
        shape = [len(each) for each in _levels(design, term).values()]
        cells = np.ravel_multi_index([frame.predictors[text].data for text in term], shape)
        total = partial(np.bincount, cells, minlength=math.prod(shape))
        part, counts = matrix.times(column), total()
        if weights is None:
            totals.append([total(part), counts, counts])
        else:
            totals.append([total(part * weights), total(weights), counts])
    return Total(np.concatenate(totals, axis=1))
