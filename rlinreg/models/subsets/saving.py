"""What a saved search of `regsubsets` holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats, Mask
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.subsets.fit import Subsets
from rlinreg.saving import factors
from rlinreg.saving.codecs import (
    COUNT,
    FLAG,
    amounts,
    floats,
    optional,
    positions,
    require,
    sequence,
)
from rlinreg.saving.documents import stores
from rlinreg.saving.withheld import Withheld


@dataclass(frozen=True, eq=False, repr=False)
class _WithoutFactor(Subsets):
    estimates: tuple[Floats, ...]

    def solved(self, members: Mask) -> LeastSquares:
        at = int((self.members == members).all(axis=1).argmax())
        return factors.withheld_solution(self.estimates[at], self.rss[at])


def _estimates(fit: Subsets) -> list[Floats] | None:
    """Each subset's coefficients, if there is no factor from which to find them."""
    if factors.shared_factor(fit.triangle) is not None:
        return None
    return [fit.solved(members).coefficients for members in fit.members]


def _restored(model: Prepared, tally: Tally, subsets: Any, estimates: Any, **parts: Any) -> Subsets:
    width, first = len(parts["columns"]), int(parts["intercept"])
    sizes = list(map(len, subsets))
    require(sizes and min(sizes) > first and sizes == sorted(sizes), "its subsets are out of order")
    require(len(subsets) * width <= limits.CELLS, "it has too many subsets")
    members = np.zeros((len(subsets), width), dtype=bool)
    for row, places in zip(members, subsets, strict=True):
        row[places] = True
    if isinstance(parts["triangle"].shifted, Withheld):
        require(list(map(len, estimates or ())) == sizes, "its estimates are not of its subsets")
        return _WithoutFactor.of(model, tally, members=members, estimates=estimates, **parts)
    fit = Subsets.of(model, tally, members=members, **parts)
    require(all(fit.solved(each).is_full_rank for each in members), "a subset is singular")
    return fit


stores(
    "regsubsets",
    Subsets,
    _WithoutFactor,
    restore=_restored,
    products=factors.triangle().of("triangle"),
    order=positions("columns", "searched").of("columns"),
    intercept=FLAG,
    forced_in=COUNT,
    forced_out=COUNT,
    subsets=sequence(positions("searched"), "subsets").of(
        lambda fit: map(np.flatnonzero, fit.members)
    ),
    rss=amounts("subsets"),
    estimates=optional(sequence(floats(None))).of(_estimates),
)
