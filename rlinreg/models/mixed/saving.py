"""What a saved mixed model holds: no sums by group, and no effects of levels with few rows."""

from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import counted, shortened, warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.frame.values import Kind, Value
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.groups import Grouping
from rlinreg.models.mixed.lmer import LinearMixedFit
from rlinreg.models.mixed.structure import Structure, grouping_keys, terms_in_order
from rlinreg.rows.base import Absent
from rlinreg.saving.codecs import (
    AMOUNT,
    FLAG,
    NUMBER,
    POSITIVE_COUNT,
    floats,
    mapping,
    record,
    require,
    sequence,
)
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import solution
from rlinreg.saving.variables import TEXTS

# A level's modes give back as many sums of its responses as it has effects. With this many more
# rows than that, they give back no row, even to one who knows another.
_SPARE_ROWS = 2


class _Factor(NamedTuple):
    """`levels` has those that are saved, each as a list with a label for each variable."""

    size: int
    basis: Floats
    root: Floats
    levels: Any
    modes: Floats


def _factors(fit: MixedFit) -> dict[str, _Factor]:
    factors = {}
    for each, basis, root, modes in zip(
        fit.random.groupings, fit.random.bases, fit.roots, fit.modes, strict=True
    ):
        shown, fewest = each.order, len(root) + _SPARE_ROWS
        if not isinstance(fit.rows, Absent):
            is_shown = each.sizes >= fewest
            # The modes sum to 0, so those that are left out must hide one another.
            if 0 < each.sizes[~is_shown].sum() < fewest and is_shown.any():
                is_shown[np.where(is_shown, each.sizes, np.inf).argmin()] = False
            shown = shown[is_shown[shown]]
            if len(shown) < each.count:
                warn(
                    f"The effects of a level with fewer than {fewest} rows give them away, so "
                    f"the file leaves out {counted(each.count - len(shown), 'level')} of "
                    f"{shortened(each.name)}. The loaded model will take them for new levels."
                )
        factors[each.name] = _Factor(each.count, basis, root, each.spelled[shown], modes[shown])
    return factors


def restored_parts(model: Prepared, factors: dict[str, _Factor]) -> dict[str, Any]:
    """The fields `random`, `roots` and `modes`."""
    keys = grouping_keys(model.recipe)
    require(factors and factors.keys() == keys.keys(), "its groups are not those of its formula")
    terms, names = terms_in_order(model.recipe, {name: each.size for name, each in factors.items()})
    widths = {term.bar.name: term.columns.stop for term in terms}
    groupings, modes = [], []
    for name in names:
        (size, basis, root, levels, effects), width = factors[name], widths[name]
        require(basis.shape == root.shape == (width, width), "a covariance is not of its term")
        require(
            len(effects) == len(set(levels)) == len(levels) and effects.size == len(levels) * width,
            "its sizes differ",
        )
        require(
            all(len(level) == len(keys[name]) for level in levels), "a level is not of its group"
        )
        codes = np.arange(len(levels))
        labels = (tuple(level[at] for level in levels) for at in range(len(keys[name])))
        values = tuple(Value(codes, Kind.FACTOR, each) for each in labels)
        groupings.append(Grouping(name, keys[name], values, np.ones_like(codes), size))
        modes.append(effects.reshape(-1, width))
    _, bases, roots, *_ = zip(*(factors[name] for name in names), strict=True)
    random = Structure(tuple(terms), tuple(groupings), bases)
    return {"random": random, "roots": roots, "modes": tuple(modes)}


_MATRIX = floats(None, None)
_FACTOR = record(
    _Factor, size=POSITIVE_COUNT, basis=_MATRIX, root=_MATRIX, levels=sequence(TEXTS), modes=_MATRIX
)
# The codecs of a `MixedFit`'s own fields. `restored_parts` reads the `factors`.
MIXED: dict[str, Any] = {
    "factors": mapping(_FACTOR).of(_factors),
    "solution": solution(),
    "scale": AMOUNT,
    "criterion": NUMBER,
    "observations": POSITIVE_COUNT,
    "converged": FLAG,
}


def _restored(
    model: Prepared, tally: Tally, factors: Any, variance_errors: Any, **parts: Any
) -> LinearMixedFit:
    rank = len(parts["solution"].kept)
    require(
        all(each.shape == (rank, rank) for each in variance_errors),
        "its errors are not of its coefficients",
    )
    require(parts["observations"] > rank, "it has too few rows")
    errors = np.reshape(variance_errors, (len(variance_errors), rank, rank))
    return LinearMixedFit.of(
        model, tally, problem=None, saved_errors=errors, **restored_parts(model, factors), **parts
    )


stores("lmer", LinearMixedFit, restore=_restored, variance_errors=sequence(_MATRIX), **MIXED)
