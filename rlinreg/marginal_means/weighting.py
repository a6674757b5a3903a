"""How much each cell of a reference grid counts when a mean averages over it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.errors import RlinregError, listing
from rlinreg.inference.estimates import is_rank_deficient
from rlinreg.marginal_means.labels import as_texts, in_order
from rlinreg.marginal_means.reference import Axis, Reference

_SCHEMES = ("equal", "proportional", "outer", "cells", "flat")


@dataclass(frozen=True, eq=False)
class Layout:
    """A grid's axes, with what the model and its rows say of how they relate."""

    reference: Reference
    axes: dict[str, Axis]

    def shape(self, names: Sequence[str]) -> list[int]:
        return [self.axes[name].size for name in names]

    @cached_property
    def counts(self) -> tuple[dict[str, Any], Floats]:
        return self.reference.counts(self.axes)

    def table(self, of: Sequence[str], within: Sequence[str], cells: Any = None) -> Floats:
        """The cells' total weights by some variables, shaped to broadcast over a grid of more."""
        codes, weights = cells or self.counts
        shape = [self.axes[name].size if name in of and name in codes else 1 for name in within]
        places = np.zeros(len(weights), dtype=np.intp)
        for name, size in zip(within, shape, strict=True):
            places = places * size + codes[name] if size > 1 else places
        return np.bincount(places, weights, math.prod(shape)).astype(float).reshape(shape)

    @cached_property
    def nesting(self) -> dict[str, list[str]]:
        """For each factor whose levels have meaning only within those of others, those others."""
        factors = [name for name, axis in self.axes.items() if axis.is_discrete and axis.size > 1]
        terms = self.reference.in_terms
        places = {name: {at for at, t in enumerate(terms) if name in t} for name in factors}
        # If the data nest one factor in another, then their columns are aliased.
        may_be_in_data = is_rank_deficient(self.reference.fit)
        nesting = {
            inner: [
                outer
                for outer in factors
                if set() < places[inner] < places[outer]
                or (may_be_in_data and self._subdivides(inner, outer))
            ]
            for inner in factors
        }
        return {inner: outers for inner, outers in nesting.items() if outers}

    def _subdivides(self, inner: str, outer: str) -> bool:
        if self.axes[inner].size <= self.axes[outer].size or not self._is_factor(inner):
            return False
        codes, _ = self.counts
        pairs = codes[inner] * self.axes[outer].size + codes[outer]
        return len(np.unique(pairs)) == len(np.unique(codes[inner]))

    def _is_factor(self, name: str) -> bool:
        """Whether the model tells its values apart, as factor(x) does and cut(x, 3) does not."""
        return any(
            each.levels
            and len(each.levels.labels) >= self.axes[name].size
            and name in self.reference.within(each.node)
            for each in self.reference.fit.design.variables.values()
        )

    def with_grouping_factors(self, names: Sequence[str]) -> list[str]:
        """The names, followed by the factors that they are nested in."""
        outers = [outer for name in names for outer in self.nesting.get(name, ())]
        whole = list(dict.fromkeys([*names, *outers]))
        return whole if len(whole) == len({*names}) else self.with_grouping_factors(whole)


class Weighting:
    """The weights for the means of the `kept` variables."""

    def __init__(self, layout: Layout, kept: Sequence[str], given: Any) -> None:
        self.layout, self.kept = layout, list(kept)
        self.averaged = [n for n, axis in layout.axes.items() if axis.size > 1 and n not in kept]
        self.cells: Any = None
        if given is None or isinstance(given, str):
            self.scheme = checks.choice("weights", "equal" if given is None else given, _SCHEMES)
        else:
            self.scheme, self.cells = "proportional", self._read(given)
        if self.scheme == "flat":
            self.cells = layout.counts[0], np.ones_like(layout.counts[1])
        nested = [name for name in self.averaged if name in layout.nesting]
        if nested and not (given is None or isinstance(given, str)):
            raise RlinregError(
                f"{nested[0]} is nested in {listing(layout.nesting[nested[0]])}, so it has no one "
                'list of weights. Name a scheme, such as weights="proportional".'
            )

    def _read(self, given: Any) -> tuple[dict[str, Any], Floats]:
        shape = self.layout.shape(self.averaged)
        wanted = (
            f"the name of a scheme, or {math.prod(shape):,} numbers of 0 or more for the levels "
            f"that are averaged over ({listing(self.averaged) or 'none'})"
        )
        if len(self.averaged) == 1:
            given = in_order("weights", given, as_texts(self.layout.axes[self.averaged[0]].labels))
        weights = checks.finite_array("weights", given, wanted)
        if len(weights) != math.prod(shape) or weights.min() < 0 or not weights.any():
            raise RlinregError(f"weights must be {wanted}.")
        codes = np.unravel_index(np.arange(len(weights)), shape or 1, order="F")
        return dict(zip(self.averaged, codes, strict=False)), weights

    def average(self, rows: Floats) -> Floats:
        """Of a row for each cell of the whole grid, in which the averaged variables change fastest.

        A cell without weight does not matter, even if it is NaN.
        """
        weights = self.over(self.averaged)[..., None]
        cells = rows.reshape(*self.layout.shape(self.kept[::-1]), -1, rows.shape[1])
        return np.where(weights == 0, 0, weights * cells).sum(axis=-2).reshape(-1, rows.shape[1])

    def over(self, averaged: Sequence[str]) -> Floats:
        """The weights of some averaged variables' cells, which sum to 1 along the last axis.

        Before it come the kept variables in reverse, with a size of 1 if the weights ignore them.
        """
        layout, names = self.layout, [*self.kept[::-1], *averaged]
        weights = np.ones([1] * len(self.kept) + layout.shape(averaged))
        # As in R, where a nested factor is averaged over, each group has its own frequencies.
        groups = {group for name in self.averaged for group in layout.nesting.get(name, [])}
        if self.scheme in ("cells", "flat"):
            weights = weights * layout.table(names, names, self.cells)
        elif self.scheme == "proportional":
            weights = weights * layout.table([*averaged, *groups], names, self.cells)
        for name in averaged:
            around = layout.nesting.get(name, [])
            if self.scheme == "outer":
                given = groups.intersection(self.kept) if name in groups else groups
                shares = layout.table([name, *around, *given], names)
            elif self.scheme == "equal" and around:
                shares = np.sign(layout.table([name, *around], names))
            else:
                continue
            totals = shares.sum(axis=names.index(name), keepdims=True)
            weights = weights * shares / np.where(totals, totals, 1)
        weights = weights.reshape(*weights.shape[: len(self.kept)], -1)
        return ratio(weights, weights.sum(axis=-1, keepdims=True))
