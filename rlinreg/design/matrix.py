"""Fill a design matrix with patsy. This is the only module that imports it."""

from collections import OrderedDict
from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import groupby, starmap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy
from numpy.typing import NDArray

from rlinreg.arrays import Floats
from rlinreg.design.specification import CodedTerm, Design

# Descriptions are kept for this many designs, if their columns and codings are this small.
_KEPT_DESIGNS = 64
_MOST_KEPT_COLUMNS = 1000
_MOST_KEPT_CODING_CELLS = 50_000


class _NothingMissing(patsy.NAAction):
    """The model frame has already dropped the rows with missing values."""

    def is_numerical_NA(self, values: Floats) -> None:
        return None

    def handle_NA(self, values: list[Any], is_NAs: Any, origins: Any) -> list[Any]:
        return values


_NOTHING_MISSING = _NothingMissing()


class _Factor:
    """A variable in patsy's factor protocol. It hashes by identity, far quicker than patsy's."""

    origin = None

    def __init__(self, text: str, level_count: int | None) -> None:
        self.text = text
        self.dtype = pd.CategoricalDtype(pd.RangeIndex(level_count)) if level_count else None

    def name(self) -> str:
        return self.text

    def eval(self, state: Any, data: Mapping[str, NDArray[Any]]) -> Any:
        if self.dtype is None:
            return data[self.text]
        return pd.Categorical.from_codes(data[self.text], dtype=self.dtype, validate=False)


class _NumericBlock(_Factor):
    """Adjacent numeric terms as one matrix, since patsy has a fixed cost for each factor."""

    def __init__(self, texts: list[str]) -> None:
        super().__init__(" + ".join(texts), None)
        self.texts = texts

    def eval(self, state: Any, data: Mapping[str, NDArray[Any]]) -> Floats:
        return np.array([data[text].ravel() for text in self.texts]).T


class MatrixBuilder(NamedTuple):
    """Builds a design's columns from numbers and level codes. It holds no data.

    patsy sees numbered levels and columns. R's names stay in the `Design`.
    """

    info: patsy.DesignInfo
    texts: tuple[str, ...]

    def build(self, data: Mapping[str, NDArray[Any]] | pd.DataFrame) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            (matrix,) = patsy.build_design_matrices([self.info], data, NA_action=_NOTHING_MISSING)
        return np.asarray(matrix)


def matrix_builder(design: Design, is_short: bool = False) -> MatrixBuilder:
    """Describing a small design to patsy takes longer than building it, so it is cached.

    For data that `is_short`, it pays to copy numeric columns into one block.
    """
    key = _cache_key(design)
    if key is None:
        return _described(design, is_short)
    slot = _slot(key, is_short)
    if not slot:
        slot.append(_described(design, is_short))
    return slot[0]


@lru_cache(maxsize=_KEPT_DESIGNS)
def _slot(key: Hashable, is_short: bool) -> list[MatrixBuilder]:
    """Where the builder for such designs is kept. The key holds no design, and so no level."""
    return []


def _cache_key(design: Design) -> Hashable | None:
    """All that patsy's description depends on, or None if it is not one to keep."""
    shapes: list[Hashable] = []
    cells = 0
    for variable in design.variables.values():
        if variable.levels is None or variable.contrast is None:
            shapes.append(len(variable.columns))
        elif variable.contrast.given is None:
            count = len(variable.levels.labels)
            shapes.append((count, *vars(variable.contrast).values()))
            cells += count * count
        else:
            return None
    if design.width > _MOST_KEPT_COLUMNS or cells > _MOST_KEPT_CODING_CELLS:
        return None
    return design.intercept, design.terms, tuple(design.variables), tuple(shapes)


def _described(design: Design, joins_runs: bool) -> MatrixBuilder:
    texts = tuple(dict.fromkeys(text for term in design.terms for text in term.variables))
    infos: dict[str, patsy.FactorInfo] = {}
    codings: dict[tuple[str, bool], patsy.ContrastMatrix] = {}

    def coding(term: CodedTerm, text: str) -> patsy.ContrastMatrix:
        key = text, text in term.dummies
        if key not in codings:
            matrix = design.coding(term, text)
            codings[key] = patsy.ContrastMatrix(matrix, [""] * matrix.shape[1])
        return codings[key]

    def subterm(term: CodedTerm, width: int) -> patsy.SubtermInfo:
        infos.update({t: _factor_info(design, t) for t in term.variables if t not in infos})
        factors = [infos[text].factor for text in term.variables]
        coded = {each: coding(term, each.text) for each in factors if each.dtype is not None}
        return patsy.SubtermInfo(factors, coded, width)

    def run(texts: list[str]) -> patsy.SubtermInfo:
        factor = _NumericBlock(texts)
        infos[f" {len(infos)}"] = patsy.FactorInfo(factor, "numerical", {}, num_columns=len(texts))
        return patsy.SubtermInfo([factor], {}, len(texts))

    crossed = {text for term in design.terms if len(term.variables) > 1 for text in term.variables}

    def joins(term_and_width: tuple[CodedTerm, int]) -> bool:
        text = term_and_width[0].variables[0]
        return joins_runs and text not in crossed and len(design.variables[text].columns) == 1

    # One term can appear with two codings, which patsy calls subterms; order is kept by listing
    # every subterm under a single term. The intercept is the subterm of no factors.
    subterms = [subterm(CodedTerm(()), 1)] if design.intercept else []
    for is_run, group in groupby(zip(design.terms, design.widths, strict=True), joins):
        if is_run:
            subterms.append(run([term.variables[0] for term, _ in group]))
        else:
            subterms += starmap(subterm, group)
    by_factor = {info.factor: info for info in infos.values()}
    terms = OrderedDict({patsy.Term(list(by_factor)): subterms})
    # patsy refuses a column that is named as a term is, and no variable starts with a space.
    names = [f" {number}" for number in range(design.width)]
    return MatrixBuilder(patsy.DesignInfo(names, by_factor, terms), texts)


def _factor_info(design: Design, text: str) -> patsy.FactorInfo:
    variable = design.variables[text]
    if variable.levels is None:
        factor = _Factor(text, None)
        return patsy.FactorInfo(factor, "numerical", {}, num_columns=len(variable.columns))
    count = len(variable.levels.labels)
    return patsy.FactorInfo(_Factor(text, count), "categorical", {}, categories=range(count))
