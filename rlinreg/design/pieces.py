"""Hand the design to the solver: whole from patsy at ordinary sizes, and else in pieces.

With pieces, large data needs no whole matrix. A plain numeric term is its variable, and a lone
factor is a look-up in its coding. Where factors interact, it is a look-up in the Kronecker product
of their codings. patsy builds any other term block by block.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.averaged import averaged_piece
from rlinreg.design.matrix import matrix_builder
from rlinreg.design.specification import CodedTerm, Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import Value
from rlinreg.linalg.tall import Built, Grouped, Piece, RowIndex, Stored, TallMatrix

# The largest matrix that is built whole. patsy fills it a column at a time, so columns count too.
_MOST_WHOLE_ROWS = 5000
_MOST_WHOLE_COLUMNS = 2000
_MOST_WHOLE_CELLS = 1_000_000
_ONES = np.broadcast_to(1.0, sys.maxsize // 8)
# Each fit's grids are coded once, for all its predictions and diagnostics.
_CODINGS: WeakKeyDictionary[Design, dict[CodedTerm, Floats]] = WeakKeyDictionary()


class _Whole(NamedTuple):
    """patsy's matrix of these predictors. Other weights or another response leave it valid."""

    predictors: dict[str, Value]
    matrix: Floats


# The matrix that each design was last fitted to. It goes when the design does, and is not pickled.
_FITTED: WeakKeyDictionary[Design, _Whole] = WeakKeyDictionary()


def model_matrix(design: Design, frame: ModelFrame) -> Floats:
    """The whole design matrix, intercept included, straight from patsy."""
    if frame.averaged:
        return predictors(design, frame).read()
    builder = matrix_builder(design, frame.size <= _MOST_WHOLE_ROWS)
    if not builder.texts:
        # With no variable to count, patsy takes the number of rows from a table.
        return builder.build(pd.DataFrame(index=range(frame.size)))
    return builder.build({text: frame.predictors[text].data for text in builder.texts})


def predictors(design: Design, frame: ModelFrame, weighted: bool = False) -> TallMatrix:
    """The design matrix X: the one that was fitted, if it is held, and else its pieces."""
    matrix = _fitted_matrix(design, frame)
    pieces = list(_pieces(design, frame)) if matrix is None else [Stored(matrix)]
    return TallMatrix(pieces, range(frame.size), frame.weights if weighted else None)


def augmented(design: Design, frame: ModelFrame, response: Piece | None = None) -> TallMatrix:
    """[X y] with the frame's weights. By default y is the frame's response less its offset."""
    if response is None:
        assert frame.response is not None
        y = frame.response
        response = Stored(y if frame.offset is None else (y.T - frame.offset).T)
    pieces = [*_to_fit(design, frame), response]
    return TallMatrix(pieces, range(frame.size), frame.weights, design.intercept)


def regressors(design: Design, frame: ModelFrame) -> TallMatrix:
    """X as `augmented` has it, for a solver that supplies its own weights and response."""
    return TallMatrix(_to_fit(design, frame), range(frame.size), None, design.intercept)


def _to_fit(design: Design, frame: ModelFrame) -> list[Piece]:
    return [_whole(design, frame)] if _is_ordinary(design, frame) else [*_pieces(design, frame)]


def _is_ordinary(design: Design, frame: ModelFrame) -> bool:
    return (
        design.is_of_formula
        and frame.size <= _MOST_WHOLE_ROWS
        and design.width <= _MOST_WHOLE_COLUMNS
        and frame.size * design.width <= _MOST_WHOLE_CELLS
    )


def _fitted_matrix(design: Design, frame: ModelFrame) -> Floats | None:
    whole = _FITTED.get(design)
    if whole and whole.predictors is frame.predictors and len(whole.matrix) == frame.size:
        return whole.matrix
    return None


def _whole(design: Design, frame: ModelFrame) -> Stored:
    matrix = _fitted_matrix(design, frame)
    if matrix is None:
        # The solver reads by columns.
        matrix = np.asfortranarray(model_matrix(design, frame))
        matrix.flags.writeable = False
        _FITTED[design] = _Whole(frame.predictors, matrix)
    return Stored(matrix)


def _pieces(design: Design, frame: ModelFrame) -> Iterator[Piece]:
    if design.intercept:
        yield Stored(_ONES[: frame.size])
    if frame.averaged:
        yield from (averaged_piece(design, term, frame) for term in design.terms)
        return
    codings = _CODINGS.get(design)
    if codings is None:
        codings = _CODINGS[design] = _code_grids(design)

    def needs_patsy(term: CodedTerm) -> bool:
        return len(term.variables) > 1 and term not in codings

    for is_built, run in groupby(design.terms, needs_patsy):
        if is_built:
            yield _built(_part(design, list(run)), frame)
            continue
        for term in run:
            if term in codings:
                yield _grouped(design, term, codings[term], frame)
            else:
                yield Stored(frame.predictors[term.variables[0]].data)


def _part(design: Design, terms: Sequence[CodedTerm]) -> Design:
    """The design of just these terms' columns."""
    variables = {text: design.variables[text] for term in terms for text in term.variables}
    return Design(False, variables, tuple(terms))


def _built(design: Design, frame: ModelFrame) -> Built:
    builder = matrix_builder(design)

    def read(rows: RowIndex) -> Floats:
        return builder.build({text: frame.predictors[text].data[rows] for text in builder.texts})

    return Built(design.width, read)


def _grouped(design: Design, term: CodedTerm, coding: Floats, frame: ModelFrame) -> Grouped:
    cells, slope = None, None
    for text in reversed(term.variables):
        data, levels = frame.predictors[text].data, design.variables[text].levels
        if levels is None:
            slope = data.reshape(-1) if slope is None else slope * data.reshape(-1)
        else:
            cells = data if cells is None else cells * len(levels.labels) + data
    assert cells is not None
    return Grouped(cells, coding, slope)


def _grid_shape(design: Design, term: CodedTerm, width: int) -> dict[str, int]:
    """Each factor's count of levels, if the term is factors times single numeric columns."""
    variables = {text: design.variables[text] for text in term.variables}
    shape = {text: len(each.levels.labels) for text, each in variables.items() if each.levels}
    slopes = max(len(each.columns) for each in variables.values())
    # A grid with many more cells than columns, as of ten binary factors, would save nothing.
    is_compact = len(shape) == 1 or math.prod(shape.values()) <= max(64, 4 * width)
    return shape if slopes <= 1 and is_compact else {}


def _code_grids(design: Design) -> dict[CodedTerm, Floats]:
    """The columns of each term of factors, with a row for each combination of their levels."""
    kronecker: Any = np.kron
    return {
        # The first factor changes fastest, in the cells as in the columns.
        term: reduce(kronecker, [design.coding(term, text) for text in reversed(shape)])
        for term, width in zip(design.terms, design.widths, strict=True)
        if (shape := _grid_shape(design, term, width))
    }


def linear_predictor(design: Design, coefficients: Floats, frame: ModelFrame) -> Floats:
    """X times the coefficients, or each column of them, plus the offset."""
    values = predictors(design, frame).times(coefficients)
    return values if frame.offset is None else (values.T + frame.offset).T
