"""Turn each smooth term into functions of a frame, scaled and constrained as mgcv's are."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, FormulaError, LimitError, counted, shortened
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import Kind
from rlinreg.linalg.tall import Built, RowIndex, TallMatrix
from rlinreg.models.gam import bases
from rlinreg.models.gam.bases import Basis, Penalties
from rlinreg.models.gam.formula import SmoothTerm


class Smooth(NamedTuple):
    """A term's functions, which with a factor as `by` are those of just one `level`."""

    label: str
    variables: tuple[str, ...]
    by: str | None
    level: int | None
    basis: Basis

    @property
    def width(self) -> int:
        return self.basis.weights.shape[1]

    def columns(self, frame: ModelFrame, rows: RowIndex) -> Floats:
        points = points_of(self.variables, frame, rows)
        if self.by is None:
            return self.basis.at(points)
        by = frame.predictors[self.by].data[rows].ravel()
        if self.level is None:
            return self.basis.at(points) * by[:, None]
        values = np.zeros((len(by), self.width))
        values[by == self.level] = self.basis.at(points[:, by == self.level])
        if (shares := frame.shares.get(self.by)) is not None:
            unseen = by == len(shares)
            values[unseen] = shares[self.level] * self.basis.at(points[:, unseen])
        return values

    def times(self, matrix: Floats) -> "Smooth":
        return self._replace(basis=bases.combined(self.basis, matrix))


class Component(NamedTuple):
    """A smooth before it is fitted, with a name and any given value for each of its penalties."""

    smooth: Smooth
    penalties: Penalties
    sp: dict[str, float]
    has_fewer_knots: bool


def points_of(variables: Sequence[str], frame: ModelFrame, rows: RowIndex) -> Floats:
    return np.array([frame.predictors[text].data[rows].ravel() for text in variables], dtype=float)


def beside(parametric: TallMatrix, smooths: Sequence[Smooth], frame: ModelFrame) -> TallMatrix:
    """The whole design, whose smooth columns are computed a block at a time."""
    built = [Built(each.width, partial(each.columns, frame)) for each in smooths]
    return TallMatrix([*parametric.pieces, *built], parametric.rows, None, parametric.has_constant)


def components(
    terms: Sequence[SmoothTerm], design: Design, frame: ModelFrame, rows: RowIndex, width: int
) -> Iterator[Component]:
    """`design` has the smooths' variables, and `width` counts the parametric columns."""
    labels: set[str] = set()
    for term in terms:
        _check_variables(term, design)
        levels = _levels(term, design)
        width += math.prod(_sizes(term)) * len(levels)
        if width > limits.SMOOTH_COLUMNS:
            raise LimitError(
                f"With {shortened(term.call.text)} the model has {width:,} columns, past the "
                f"limit of {limits.SMOOTH_COLUMNS:,}. Lower k, or merge some levels."
            )
        if not labels.isdisjoint(levels):
            raise FormulaError(f"The formula has {shortened(term.label)} twice. Keep one.")
        labels.update(levels)
        variables, by = tuple(node.text for node in term.variables), term.by and term.by.text
        points = points_of(variables, frame, rows)
        # A varying multiplier tells the smooth's level from the intercept.
        is_free = by and None in levels.values() and np.ptp(frame.predictors[by].data[rows])
        basis, (axes, diagonals), has_fewer_knots = _constrained(term, points, not is_free)
        kept = [at for at, is_fixed in enumerate(term.fx) if not is_fixed]
        for label, level in levels.items():
            sp = {label + str(n) * (len(kept) > 1): term.sp[at] for n, at in enumerate(kept, 1)}
            smooth = Smooth(label, variables, by, level, basis)
            yield Component(smooth, Penalties(axes, diagonals[kept]), sp, has_fewer_knots)


def _check_variables(term: SmoothTerm, design: Design) -> None:
    for node in filter(None, (*term.variables, term.by)):
        variable = design.variables.get(node.text)
        if not variable or len(variable.columns) > 1 or (variable.levels and node is not term.by):
            raise DataError(
                f"In {shortened(term.call.text)}, {shortened(node.text)} is not one column of "
                "numbers. For a curve in each level of a factor, write g + s(x, by = g)."
            )


def _levels(term: SmoothTerm, design: Design) -> dict[str, int | None]:
    """Each smooth's label and level. As in mgcv, an ordered factor's first level gets none."""
    if term.by is None:
        return {term.label: None}
    label, by = f"{term.label}:{term.by.text}", design.variables[term.by.text]
    if by.levels is None:
        return {label: None}
    numbered = list(enumerate(by.levels.labels))[by.kind is Kind.ORDERED :]
    return {label + name: code for code, name in numbered}


def _sizes(term: SmoothTerm) -> list[int]:
    default, least = (5, 3) if term.is_tensor else [(10, 3), (30, 4)][len(term.variables) - 1]
    if any(k != -1 and k < least for k in term.k):
        raise FormulaError(f"In {shortened(term.call.text)}, k must be at least {least}.")
    return [default if k == -1 else k for k in term.k]


def _distinct(points: Floats) -> tuple[Floats, Floats]:
    """The distinct points in order, and their counts. Pairs sort quickest as complex numbers."""
    keys = points[0] if len(points) == 1 else points[0] + 1j * points[1]
    values, counts = np.unique(keys, return_counts=True)
    return np.array([values.real, values.imag][: len(points)]), counts.astype(float)


def _margin(
    term: SmoothTerm, distinct: Floats, counts: Floats, bs: str, k: int
) -> tuple[Any, Penalties]:
    text = shortened(term.call.text)
    if len(counts) < k:
        way_out = f"Write k = {len(counts)} or less" if len(counts) > len(distinct) + 1 else ""
        raise DataError(
            f"{text} has {counted(len(counts), 'distinct value')}, too few "
            f"for k = {k}. {way_out or 'Write it as an ordinary term'}."
        )
    if not 1e-30 < np.ptp(distinct, axis=1).max() < 1e30:
        raise DataError(f"The values of {text} are too large or too small to cube. Rescale them.")
    if len(distinct) > 1 and not np.linalg.cond(distinct - distinct[:, :1]) < 1e12:
        raise DataError(
            f"The points of {text} lie on a line. Smooth one variable or, if "
            "their units differ greatly, use te()."
        )
    if bs == "cr":
        return bases.cubic(distinct[0], k)
    if not (found := bases.thin_plate(distinct, counts, k)):
        raise DataError(
            f"Some values of {text} lie so far from the rest that a thin-plate basis is lost in "
            'rounding. Transform them, or use bs = "cr" or te().'
        )
    return bases.by_values(*found, distinct[0, [0, -1]]) if term.is_tensor else found


def _constrained(
    term: SmoothTerm, points: Floats, is_centred: bool
) -> tuple[Basis, Penalties, bool]:
    """The basis, its penalties, and whether it has fewer knots than there are distinct points."""
    tallies = [_distinct(each) for each in (points[:, None] if term.is_tensor else [points])]
    settings = list(zip(tallies, term.bs, _sizes(term), strict=True))
    margins = [_margin(term, *tally, bs, k) for tally, bs, k in settings]
    has_fewer_knots = any(bs == "tp" and len(n) > bases.MOST_KNOTS for (_, n), bs, _ in settings)
    basis, (axes, diagonals) = bases.tensor(margins) if term.is_tensor else margins[0]
    points, counts = (points, np.ones(points.shape[1])) if term.is_tensor else tallies[0]
    sums, gram, largest = np.zeros(len(axes)), np.zeros_like(axes), 0.0
    step = max(bases.BLOCK_CELLS // len(axes), 1024)
    for start in range(0, len(counts), step):
        block, weights = basis.at(points[:, start : start + step]), counts[start : start + step]
        sums += weights @ block
        gram += block.T * weights @ block
        largest = max(largest, np.abs(block).sum(axis=1).max())
    # This scale is what gives `sp` the meaning that it has in mgcv.
    norms = [np.linalg.norm(axes * each @ axes.T, 1) for each in diagonals]
    axes, diagonals = _decorrelated(axes, diagonals * largest**2 / np.array(norms)[:, None], gram)
    if not is_centred:
        return basis, Penalties(axes, diagonals), has_fewer_knots
    # The constant is unpenalised, so taking it out of the other axes leaves the penalties diagonal.
    totals, is_null = sums @ axes, ~diagonals.any(axis=0)
    constant = axes[:, is_null] @ totals[is_null]
    others = np.arange(len(axes)) != np.abs(totals * is_null).argmax()
    axes = (axes - np.outer(constant, totals) / (sums @ constant))[:, others]
    centring = np.linalg.qr(sums[:, None], mode="complete")[0][:, 1:]
    penalties = Penalties(centring.T @ axes, diagonals[:, others])
    return bases.combined(basis, centring), penalties, has_fewer_knots


def _decorrelated(axes: Floats, diagonals: Floats, gram: Floats) -> Penalties:
    """Axes on which the penalties are still diagonal, and the columns more nearly orthogonal."""
    axes, rough = axes.copy(), diagonals.any(axis=0)
    null = axes[:, ~rough]
    axes[:, rough] -= (
        null @ np.linalg.lstsq(null.T @ gram @ null, null.T @ gram @ axes[:, rough])[0]
    )
    if len(diagonals) == 1:
        # Demmler and Reinsch's basis.
        scaled = axes[:, rough] / np.sqrt(diagonals[0, rough])
        axes[:, rough] = scaled @ np.linalg.eigh(scaled.T @ gram @ scaled)[1]
        diagonals = np.array([rough], dtype=float)
    norms = np.linalg.norm(axes, axis=0)
    return Penalties(axes / norms, diagonals / norms**2)
