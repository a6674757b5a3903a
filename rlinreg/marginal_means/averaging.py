"""Average a design over a reference grid, without ever making the whole of a large grid.

A term's columns depend only on its own variables, so each is averaged over the grid of those.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.pieces import model_matrix
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, LimitError, listing
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import FrameSpec
from rlinreg.frame.table import DictTable
from rlinreg.limits import CELLS
from rlinreg.marginal_means.weighting import Layout, Weighting
from rlinreg.rows.frames import FrameMaker


class Increment(NamedTuple):
    """An increase in a variable, or in a predictor such as log(x)."""

    name: str
    size: float


def averaged_design(weighting: Weighting, increment: Increment | None = None) -> Floats:
    """A row for each mean, with the first variable changing fastest, and the offset last."""
    layout = weighting.layout
    fit, shape = layout.reference.fit, layout.shape(weighting.kept[::-1])
    design, offsets = fit.design, fit.recipe.terms.offsets
    check_size(math.prod(shape) * (design.width + 1), weighting.kept)
    result = np.zeros((*shape, design.width + 1))
    result[..., : int(design.intercept)] = 1
    for names, numbers in _groups(layout).items():
        has_offset = len(design.terms) in numbers
        numbers = numbers[: len(numbers) - has_offset]
        terms = tuple(design.terms[number] for number in numbers)
        variables = {text: design.variables[text] for term in terms for text in term.variables}
        spec = FrameSpec({t: v.node for t, v in variables.items()}, offsets if has_offset else ())
        columns = [column for number in numbers for column in design.spans[number]]
        part = _averaged(weighting, names, Design(False, variables, terms), spec, increment)
        result[..., columns + [-1] * has_offset] = part
    return result.reshape(-1, design.width + 1)


def check_size(numbers: int, names: Sequence[str]) -> None:
    if numbers > CELLS:
        raise LimitError(
            f"The grid of {listing(names)} takes {numbers:,} numbers, past the limit of "
            f"{CELLS:,}. Ask for fewer variables, or for fewer of their levels with at=."
        )


def _groups(layout: Layout) -> dict[frozenset[str], list[int]]:
    """The terms' numbers by the variables over which they vary. The offsets count as one more."""
    reference = layout.reference
    uses, offsets = reference.in_terms, reference.fit.recipe.terms.offsets
    uses = [*uses, reference.within(*offsets)] if offsets else uses
    varying = frozenset(name for name, axis in layout.axes.items() if axis.size > 1)
    groups = defaultdict(list)
    for number, names in enumerate(uses):
        groups[varying & {*layout.with_grouping_factors([*names])}].append(number)
    return groups


def _averaged(
    weighting: Weighting,
    names: Collection[str],
    design: Design,
    spec: FrameSpec,
    increment: Increment | None,
) -> Floats:
    layout = weighting.layout
    averaged = [name for name in weighting.averaged if name in names]
    crossed = [*(name for name in weighting.kept[::-1] if name in names), *averaged]
    check_size(math.prod(layout.shape(crossed)) * (design.width + len(layout.axes)), crossed)
    if weighting.scheme in ("cells", "flat"):
        check_size(math.prod(layout.shape([*weighting.kept, *averaged])), crossed)
    matrix = _grid_matrix(layout, crossed, design, spec, increment)
    shape = [layout.axes[name].size if name in names else 1 for name in weighting.kept[::-1]]
    cells = matrix.reshape(*shape, -1, matrix.shape[1])
    return (weighting.over(averaged)[..., None, :] @ cells)[..., 0, :]


def _grid_matrix(
    layout: Layout, crossed: list[str], design: Design, spec: FrameSpec, increment: Increment | None
) -> Floats:
    """The design and any offset on every combination of the crossed variables' values."""
    recipe, shape = layout.reference.fit.recipe, layout.shape(crossed)
    rows = math.prod(shape)
    codes = dict(zip(crossed, np.unravel_index(np.arange(rows), shape or 1), strict=False))
    columns, first, read = {}, np.zeros(rows, dtype=np.intp), set(spec.names)
    for text, node in layout.reference.variables.items():
        if node.name in read:
            value = layout.axes[text].values.take(codes.get(text, first))
            if increment and increment.name == text:
                value = value.holding(value.data + increment.size)
            columns[node.name] = value
    maker = FrameMaker(spec, recipe.constants, recipe.memory, Stage.PREDICTION, design.variables)
    frame = maker(DictTable(columns))
    if frame.size < rows:
        raise DataError(
            f"{listing(frame.tally.missing)} has no value at some points of the reference grid. "
            "Choose other values for its variables with at=."
        )
    if increment and increment.name in frame.predictors and increment.name not in layout.axes:
        value = frame.predictors[increment.name]
        stepped = {increment.name: value.holding(value.data + increment.size)}
        frame = replace(frame, predictors=frame.predictors | stepped)
    matrix = model_matrix(design, frame) if design.terms else np.empty((rows, 0))
    return matrix if frame.offset is None else np.column_stack([matrix, frame.offset])
