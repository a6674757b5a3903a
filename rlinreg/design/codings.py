"""R's contrast matrices outside formulas, and the `contrasts=` argument that takes them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlinreg import checks, limits
from rlinreg.errors import RlinregError
from rlinreg.frame.columns import read_object
from rlinreg.frame.contrasts import Contrast, polynomials
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import strings
from rlinreg.frame.functions.coding import read_contrast, with_row_labels
from rlinreg.frame.table import snapshot
from rlinreg.frame.values import Misuse
from rlinreg.porting import public

CountOrLevels = int | np.integer[Any] | Iterable[object]


def _coding(scheme: str, n: Any, contrasts: bool, base: int = 1) -> pd.DataFrame:
    """Rows have labels only if the levels were given, since labelled rows are matched to levels."""
    is_named = pd.api.types.is_list_like(n)
    levels = _levels(n if is_named else range(1, checks.count("n", n, 2, limits.LEVELS) + 1))
    index = pd.Index(levels, dtype=object) if is_named else None
    if not checks.flag("contrasts", contrasts):
        return pd.DataFrame(np.eye(len(levels)), index, levels)
    contrast = Contrast(scheme, checks.count("base", base, 1, len(levels)))
    contrast.check(f"contr_{scheme}", levels)
    return pd.DataFrame(contrast.matrix(len(levels)), index, contrast.column_names(levels))


def _levels(given: Any) -> list[str]:
    wanted = f"n must be a count of levels, or from 2 to {limits.LEVELS:,} distinct levels."
    try:
        levels = strings(read_object(given, "n"), "n")
    except Misuse:
        raise RlinregError(wanted) from None
    if not 2 <= len(set(levels)) == len(levels) <= limits.LEVELS:
        raise RlinregError(wanted)
    return list(levels)


@public
def contr_treatment(n: CountOrLevels, base: int = 1, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the `base`: R's `contr.treatment`.

    Args:
        n: A count of levels, or the levels.
        base: The baseline, counted from 1.
        contrasts: False gives a column for every level.

    Returns:
        A row for each level, and a column for each contrast.

    >>> from rlinreg import contr_treatment
    >>> contr_treatment(["a", "b", "c"], base=2)
         a    c
    a  1.0  0.0
    b  0.0  0.0
    c  0.0  1.0
    """
    return _coding("treatment", n, contrasts, base)


@public
def contr_SAS(n: CountOrLevels, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the last: R's `contr.SAS`.

    `n` and `contrasts` are as in `contr_treatment`.

    Returns:
        A row for each level, and a column for each contrast.

    >>> from rlinreg import contr_SAS
    >>> contr_SAS(["a", "b", "c"]).columns.tolist()
    ['a', 'b']
    """
    return _coding("SAS", n, contrasts)


@public
def contr_sum(n: CountOrLevels, contrasts: bool = True) -> pd.DataFrame:
    """Effects that sum to zero: R's `contr.sum`.

    `n` and `contrasts` are as in `contr_treatment`.

    Returns:
        A row for each level, and a column for each contrast.

    >>> from rlinreg import contr_sum, data, lm
    >>> fit = lm("weight ~ group", data("PlantGrowth"), contrasts={"group": contr_sum})
    >>> fit.coefficients.round(3).to_dict()
    {'(Intercept)': 5.073, 'group1': -0.041, 'group2': -0.412}
    """
    return _coding("sum", n, contrasts)


@public
def contr_helmert(n: CountOrLevels, contrasts: bool = True) -> pd.DataFrame:
    """Each level against the mean of those before it: R's `contr.helmert`.

    `n` and `contrasts` are as in `contr_treatment`.

    Returns:
        A row for each level, and a column for each contrast.

    >>> from rlinreg import contr_helmert
    >>> contr_helmert(3).to_numpy().tolist()
    [[-1.0, -1.0], [1.0, -1.0], [0.0, 2.0]]
    """
    return _coding("helmert", n, contrasts)


@public
def contr_poly(
    n: CountOrLevels, scores: ArrayLike | None = None, contrasts: bool = True
) -> pd.DataFrame:
    """Orthonormal polynomials of the `scores`, by default equally spaced: R's `contr.poly`.

    `n` and `contrasts` are as in `contr_treatment`.

    Returns:
        A row for each level, and a column for each contrast.

    >>> from rlinreg import contr_poly
    >>> contr_poly(3, scores=[1, 2, 5]).round(3)
          .L     .Q
    0 -0.566  0.588
    1 -0.226 -0.784
    2  0.793  0.196
    """
    table = _coding("poly", n, True)
    if scores is not None:
        scores = checks.finite_array("scores", scores, "numbers")
        if not len(np.unique(scores)) == len(scores) == len(table):
            raise RlinregError(f"scores must be {len(table)} different numbers, one a level.")
        table[:] = polynomials(scores)
    if checks.flag("contrasts", contrasts):
        return table
    table.insert(0, "", 1.0)
    return table.set_axis([f"^{degree}" for degree in range(len(table))], axis=1)


def read_contrasts(given: Any) -> dict[str, Contrast]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise checks.refusal("contrasts", 'a dict such as {"group": "contr.sum"}', given)
    contrasts = {}
    for name, each in given.items():
        thing = _scheme(name, each) if callable(each) else each
        try:
            contrast = read_contrast(read_object(snapshot(thing), "A contrast"))
            contrasts[str(name)] = with_row_labels(contrast, thing)
        except Misuse as misuse:
            raise explained(misuse, f"the contrasts for {name}") from None
    return contrasts


def _scheme(name: Any, function: Any) -> str:
    """A function such as `contr_sum` may be given, uncalled, in place of "contr.sum"."""
    if function not in (contr_treatment, contr_SAS, contr_sum, contr_helmert, contr_poly):
        raise RlinregError(
            f"The contrasts for {name} are a function other than contr_sum and its kin. Call it, "
            "and pass the matrix that it returns."
        )
    return function.__name__.replace("_", ".")
