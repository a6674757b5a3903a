"""Hand the design to the solver in pieces, so that it is never held for all rows.

A plain numeric term is its variable, and a lone factor is a look-up in its coding. Where factors
interact, patsy codes each cell of their grid of levels once, and each row names its cell. patsy
builds any other term block by block.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from rlinreg.arrays import Floats, end_to_end
from rlinreg.design.matrix import TermBuilder
from rlinreg.design.specification import CodedTerm, Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.solver.tall import Built, Grouped, Piece, RowIndex, Stored, TallMatrix

_ONES = np.broadcast_to(1.0, sys.maxsize // 8)
# A call of patsy has a fixed cost, so several terms share one.
_GRIDS_AT_ONCE = 16
# Each fit's grids are coded once, for all its predictions and diagnostics.
_CODINGS: WeakKeyDictionary[Design, dict[CodedTerm, Floats]] = WeakKeyDictionary()


def model_matrix(design: Design, frame: ModelFrame) -> Floats:
    """The whole design matrix, straight from patsy."""
    columns = [np.ones((frame.size, int(design.intercept)))]
    if design.terms:
        columns.append(_built(design, design.terms, frame).read(slice(None)))
    return np.hstack(columns)


def predictors(design: Design, frame: ModelFrame, weighted: bool = False) -> TallMatrix:
    """The design matrix X."""
    weights = frame.weights if weighted else None
    return TallMatrix(list(_pieces(design, frame)), range(frame.size), weights)


def augmented(design: Design, frame: ModelFrame, response: Piece | None = None) -> TallMatrix:
    """[X y] with the frame's weights. By default y is the frame's response less its offset."""
    if response is None:
        assert frame.response is not None
        response = Stored(frame.response if frame.offset is None else frame.response - frame.offset)
    pieces = [*_pieces(design, frame), response]
    return TallMatrix(pieces, range(frame.size), frame.weights, design.intercept)


def _pieces(design: Design, frame: ModelFrame) -> Iterator[Piece]:
    if design.intercept:
        yield Stored(_ONES[: frame.size])
    codings = _CODINGS.get(design)
    if codings is None:
        codings = _CODINGS[design] = _code_grids(design)

    def needs_patsy(term: CodedTerm) -> bool:
        return len(term.variables) > 1 and term not in codings

    for is_built, run in groupby(design.terms, needs_patsy):
        if is_built:
            yield _built(design, list(run), frame)
            continue
        for term in run:
            if term in codings:
                yield _grouped(design, term, codings[term], frame)
            else:
                yield Stored(frame.predictors[term.variables[0]].data)


def _built(design: Design, terms: Sequence[CodedTerm], frame: ModelFrame) -> Built:
    builder = TermBuilder(design, terms)

    def read(rows: RowIndex) -> Floats:
        return builder.build({text: frame.predictors[text].data[rows] for text in builder.factors})

    return Built(builder.width, read)


def _grouped(design: Design, term: CodedTerm, coding: Floats, frame: ModelFrame) -> Grouped:
    cells, slope = None, None
    for text in term.variables:
        data, levels = frame.predictors[text].data, design.variables[text].levels
        if levels is None:
            slope = data.reshape(-1)
        else:
            cells = data if cells is None else cells * len(levels.labels) + data
    assert cells is not None
    return Grouped(cells, coding, slope)


def _grid_shape(design: Design, term: CodedTerm, width: int) -> dict[str, int]:
    """Each factor's count of levels, if the term is factors times at most one numeric column."""
    variables = {text: design.variables[text] for text in term.variables}
    shape = {text: len(each.levels.labels) for text, each in variables.items() if each.levels}
    slopes = sum(len(each.columns) for each in variables.values())
    # A grid with many more cells than columns, as of ten binary factors, would save nothing.
    is_compact = len(shape) == 1 or math.prod(shape.values()) <= max(64, 4 * width)
    return shape if slopes <= 1 and is_compact else {}


def _code_grids(design: Design) -> dict[CodedTerm, Floats]:
    if not any(variable.levels for variable in design.variables.values()):
        return {}
    codings, grids = {}, []
    for term, width in zip(design.terms, design.widths, strict=True):
        shape = _grid_shape(design, term, width)
        if len(shape) == 1:
            codings[term] = design.coding(term, *shape)
        elif shape:
            grids.append((term, width, shape))
    for start in range(0, len(grids), _GRIDS_AT_ONCE):
        terms, widths, shapes = zip(*grids[start : start + _GRIDS_AT_ONCE], strict=True)
        codings.update(zip(terms, _code_stacked(design, terms, widths, shapes), strict=True))
    return codings


def _code_stacked(
    design: Design,
    terms: Sequence[CodedTerm],
    widths: Sequence[int],
    shapes: Sequence[dict[str, int]],
) -> list[Floats]:
    """Stack the terms' grids as rows, with 1 for a numeric variable, and cut out each's block."""
    builder = TermBuilder(design, terms)
    rows = end_to_end([math.prod(shape.values()) for shape in shapes])
    height = rows[-1].stop
    stacked = {
        text: np.zeros(height, np.intp) if design.variables[text].levels else np.ones(height)
        for text in builder.factors
    }
    for part, shape in zip(rows, shapes, strict=True):
        codes = np.unravel_index(np.arange(part.stop - part.start), tuple(shape.values()))
        for text, column in zip(shape, codes, strict=True):
            stacked[text][part] = column
    matrix = builder.build(stacked)
    blocks = zip(rows, end_to_end(widths), strict=True)
    return [np.ascontiguousarray(matrix[part, columns]) for part, columns in blocks]
