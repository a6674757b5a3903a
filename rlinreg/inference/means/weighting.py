"""How much each cell of a reference grid counts when a mean averages over it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, listing
from rlinreg.generics.primitives import solution
from rlinreg.inference.distributions import ratio
from rlinreg.inference.means.labels import as_texts, in_order
from rlinreg.inference.means.reference import Axis, Reference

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
    def nests(self) -> dict[str, list[str]]:
        """For each factor whose levels have meaning only within those of others, those others."""
        factors = [name for name, axis in self.axes.items() if axis.is_discrete and axis.size > 1]
        terms = self.reference.in_terms
        places = {name: {at for at, t in enumerate(terms) if name in t} for name in factors}
        # If the data nest one factor in another, then their columns are aliased.
        may_be_in_data = not solution(self.reference.fit).is_full_rank
        nests = {
            inner: [
                outer
                for outer in factors
                if set() < places[inner] < places[outer]
                or (may_be_in_data and self._subdivides(inner, outer))
            ]
            for inner in factors
        }
        return {inner: outers for inner, outers in nests.items() if outers}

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

    def with_outers(self, names: Sequence[str]) -> list[str]:
        """The names, followed by the factors that they are nested in."""
        outers = [outer for name in names for outer in self.nests.get(name, ())]
        whole = list(dict.fromkeys([*names, *outers]))
        return whole if len(whole) == len({*names}) else self.with_outers(whole)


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
        nested = [name for name in self.averaged if name in layout.nests]
        if nested and self.scheme in ("proportional", "outer"):
            raise RlinregError(
                f"{nested[0]} is nested in {listing(layout.nests[nested[0]])}, so it has no one "
                'set of weights. Use weights="equal", "cells" or "flat".'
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

    def over(self, averaged: Sequence[str]) -> Floats:
        """The weights of some averaged variables' cells, which sum to 1 along the last axis.

        Before it come the kept variables in reverse, with a size of 1 if the weights ignore them.
        """
        layout, names = self.layout, [*self.kept[::-1], *averaged]
        weights = np.ones([1] * len(self.kept) + layout.shape(averaged))
        if self.scheme in ("cells", "flat"):
            weights = weights * layout.table(names, names, self.cells)
        elif self.scheme == "proportional":
            weights = weights * layout.table(averaged, names, self.cells)
        for name in averaged:
            if self.scheme == "outer":
                weights = weights * layout.table([name], names)
            elif self.scheme == "equal" and name in layout.nests:
                exists = layout.table([name, *layout.nests[name]], names) > 0
                siblings = exists.sum(axis=names.index(name), keepdims=True)
                weights = weights * exists / np.maximum(siblings, 1)
        weights = weights.reshape(*weights.shape[: len(self.kept)], -1)
        return ratio(weights, weights.sum(axis=-1, keepdims=True))
