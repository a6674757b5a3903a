"""Hand the design to the solver in pieces, so that it is never held for all rows."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.matrix import TermBuilder
from rlinreg.design.specification import CodedTerm, Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.solver.tall import Built, Grouped, Piece, Rows, Stored, TallMatrix

# With fewer rows, one call of patsy for all the terms is quicker than one for each.
_ROWS_WORTH_GROUPING = 2000


def model_matrix(design: Design, frame: ModelFrame) -> Floats:
    """The whole design matrix, straight from patsy."""
    columns = [np.ones((frame.size, int(design.intercept)))]
    if design.terms:
        columns.append(_built(design, design.terms, frame).read(slice(None)))
    return np.hstack(columns)


def predictors(design: Design, frame: ModelFrame, weighted: bool = False) -> TallMatrix:
    """The design matrix X."""
    return TallMatrix(
        list(_pieces(design, frame)), range(frame.size), frame.weights if weighted else None
    )


def augmented(design: Design, frame: ModelFrame, response: Piece | None = None) -> TallMatrix:
    """[X y] with the frame's weights. By default y is the frame's response less its offset."""
    if response is None:
        assert frame.response is not None
        response = Stored(frame.response if frame.offset is None else frame.response - frame.offset)
    pieces = [*_pieces(design, frame), response]
    return TallMatrix(pieces, range(frame.size), frame.weights, design.intercept)


def _pieces(design: Design, frame: ModelFrame) -> Iterator[Piece]:
    if design.intercept:
        yield Stored(np.broadcast_to(1.0, frame.size))

    def needs_building(term: CodedTerm) -> bool:
        first, *others = term.variables
        is_plain = not others and design.variables[first].levels is None
        return not is_plain and not _is_grouped(design, term, frame.size)

    for is_built, run in groupby(design.terms, needs_building):
        if is_built:
            yield _built(design, list(run), frame)
            continue
        for term in run:
            if len(term.variables) == 1 and design.variables[term.variables[0]].levels is None:
                yield Stored(frame.predictors[term.variables[0]].data)
            else:
                yield _grouped(design, term, frame)


def _built(design: Design, terms: Sequence[CodedTerm], frame: ModelFrame) -> Built:
    builder = TermBuilder(design, terms)

    def read(rows: Rows) -> Floats:
        return builder.build({text: frame.predictors[text].data[rows] for text in builder.factors})

    return Built(builder.width, read)


def _level_counts(design: Design, term: CodedTerm) -> dict[str, int]:
    variables = ((text, design.variables[text].levels) for text in term.variables)
    return {text: len(levels.labels) for text, levels in variables if levels}


def _is_grouped(design: Design, term: CodedTerm, rows: int) -> bool:
    """Whether a term is factors with fewer cells than rows, times at most one numeric column."""
    if rows < _ROWS_WORTH_GROUPING:
        return False
    counts = _level_counts(design, term)
    slopes = sum(len(design.variables[text].columns) for text in term.variables)
    return bool(counts) and slopes <= 1 and math.prod(counts.values()) < rows


def _grouped(design: Design, term: CodedTerm, frame: ModelFrame) -> Grouped:
    """patsy codes each cell of the grid of levels once, and each row names its cell."""
    counts = _level_counts(design, term)
    shape = tuple(counts.values())
    grid: dict[str, np.ndarray] = dict(
        zip(counts, np.indices(shape).reshape(len(shape), -1), strict=True)
    )
    slope = None
    for text in term.variables:
        if text not in counts:
            slope, grid[text] = frame.predictors[text].data.reshape(-1), np.ones(math.prod(shape))
    codes = [frame.predictors[text].data for text in counts]
    cells = codes[0] if len(codes) == 1 else np.ravel_multi_index(codes, shape)
    return Grouped(np.asarray(cells), TermBuilder(design, [term]).build(grid), slope)
