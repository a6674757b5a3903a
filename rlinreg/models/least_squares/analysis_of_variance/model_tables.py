"""`model_tables`: the effects or means of an analysis of variance, term by term."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, NamedVector
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number, format_numbers, zap_small
from rlinreg.display.text_grid import CrossTable, left_aligned
from rlinreg.errors import warn
from rlinreg.inference.estimates import sigma
from rlinreg.interface.dispatch import generic
from rlinreg.models.least_squares.analysis_of_variance.cells import Cells, factor_terms, term_cells
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.porting import with_field_hints

Tabled = Literal["effects", "means"]


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class ModelTables(Printout):
    """`tables` and `n` have a Series for each main effect and a DataFrame for each interaction.

    A DataFrame has the first factor in its rows, and the others in its columns. If the design is
    balanced, `n` is a Series, with the one replication of each term. `se` is a Series or None.
    """

    type: str
    _cells: dict[str, Cells]
    _grand_mean: float | None
    se: pd.Series | None

    @property
    def tables(self) -> dict[str, Any]:
        first = {} if self._grand_mean is None else {"Grand mean": self._grand_mean}
        return first | {term: _labelled(each, each.values) for term, each in self._cells.items()}

    @property
    def n(self) -> Any:
        if _is_balanced(self._cells):
            return pd.Series({term: int(each.counts.max()) for term, each in self._cells.items()})
        return {term: _labelled(c, c.counts.astype(int)) for term, c in self._cells.items()}

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = [f"Tables of {self.type}"]
        if self._grand_mean is not None:
            blocks += ["Grand mean", NamedVector([""], [format_number(self._grand_mean)])]
        is_balanced = _is_balanced(self._cells)
        for term, cells in self._cells.items():
            layout = _one_way if len(cells.levels) == 1 else _many_way
            blocks += [f"\n {term} ", *layout(cells, is_balanced)]
        if self.se is not None:
            subject = "of effects" if self.type == "effects" else "for differences of means"
            errors = format_numbers(self.se, MODEL_DIGITS)
            columns = list(zip(errors, map(str, self.n), strict=True))
            blocks += [
                f"\nStandard errors {subject}",
                Grid(["", "replic."], [*self._cells], columns),
            ]
        return blocks


@generic
def model_tables(
    x: LeastSquaresFit, type: Tabled = "effects", se: bool = False, cterms: Any = None
) -> ModelTables:
    """The effects or the means in the cells of each term of factors: R's `model.tables`.

    In an unbalanced design a term is adjusted only for those before it. `emmeans` gives the means
    that are adjusted for all.

    Args:
        x: A fit of `aov` or `lm`.
        type: "effects" or "means".
        se: Whether to add standard errors, which needs a balanced design.
        cterms: The terms to show, by default all that are made of factors.

    Returns:
        The `tables`, their replications `n`, and `se`.

    >>> from rlinreg import aov, data, model_tables
    >>> fit = aov("breaks ~ wool * tension", data("warpbreaks"))
    >>> model_tables(fit, "means").tables["wool:tension"].round(1)
    tension     L     M     H
    wool
    A        44.6  24.0  24.6
    B        28.2  28.8  18.8
    """
    kind = checks.choice("type", type, get_args(Tabled))
    cells = term_cells(x, factor_terms(x, "cterms", cterms), kind == "means")
    grand_mean, errors = None, None
    if kind == "means" and x.design.intercept:
        grand_mean = float(x.solution.effects[0] / x.solution.rows[0, 0])
    if checks.flag("se", se):
        if _is_balanced(cells) and not any(np.ptp(each.sizes) for each in cells.values()):
            sizes = pd.Series({term: each.sizes.max() for term, each in cells.items()})
            errors = sigma(x) * ((2 if kind == "means" else 1) / sizes) ** 0.5
        else:
            warn("The design is unbalanced, so a term has no one standard error. Use emmeans().")
    return ModelTables(kind, cells, grand_mean, errors)


def _is_balanced(cells: dict[str, Cells]) -> bool:
    return not any(np.ptp(each.counts) for each in cells.values())


def _labelled(cells: Cells, values: Any) -> pd.Series | pd.DataFrame:
    (name, first), *others = cells.levels.items()
    index = pd.Index(first, name=name)
    if not others:
        return pd.Series(values, index, copy=True)
    names, levels = zip(*others, strict=True)
    if len(others) == 1:
        columns = pd.Index(levels[0], name=names[0])
    else:
        columns = pd.MultiIndex.from_product(levels, names=names)
    return pd.DataFrame(values.reshape(len(first), -1), index, columns, copy=True)


def _cell_texts(values: Floats) -> Any:
    texts = format_numbers(zap_small(values.ravel().tolist(), MODEL_DIGITS), nan="")
    return np.reshape(texts, values.shape)


def _one_way(cells: Cells, is_balanced: bool) -> list[Block]:
    [(name, levels)] = cells.levels.items()
    if is_balanced:
        return [name, NamedVector(levels, _cell_texts(cells.values).tolist())]
    pairs = zip(cells.values, cells.counts, strict=True)
    return [Grid(["", "rep"], levels, [format_numbers(pair, MODEL_DIGITS) for pair in pairs])]


def _many_way(cells: Cells, is_balanced: bool) -> list[Block]:
    """The first two factors' table, for each combination of the others' levels."""
    (down, rows), (across, columns), *others = cells.levels.items()
    values = cells.values
    if not is_balanced:
        values = np.stack([values, cells.counts], axis=1).reshape(-1, *values.shape[1:])
        rows = tuple(name for level in rows for name in (level, "rep"))
    texts = _cell_texts(values).reshape(len(rows), len(columns), -1, order="F")
    indent = " " * max(2, len(down) - max(map(len, rows)))
    names = [indent + row for row in rows]
    captions = product(*([f"{name} = {level}" for level in each] for name, each in others[::-1]))
    blocks: list[Block] = []
    for layer, caption in zip(texts.T, captions, strict=True):
        grid = left_aligned(names, columns, layer.tolist())
        table = CrossTable(grid.row_names, grid.column_names, grid.columns, down, across)
        blocks += [f", , {', '.join(caption[::-1])}\n", table, ""] if others else [table]
    return blocks
