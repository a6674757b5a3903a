"""`new_levels`: a fit whose recipe leaves out new rows with an unseen level, or averages them."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import signature
from operator import attrgetter
from typing import Any, TypeVar, cast

from rlinreg import checks
from rlinreg.errors import DataError, RlinregError, counted, listing, shortened, warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.factors import Levels
from rlinreg.frame.table import Table
from rlinreg.frame.unseen import Unseen
from rlinreg.frame.values import CODED
from rlinreg.porting import check_keywords, pop_fit, public
from rlinreg.rows.base import Rows
from rlinreg.rows.frames import FrameMaker
from rlinreg.rows.sources import rows_of

Fit = TypeVar("Fit", bound=Prepared)
Function = TypeVar("Function", bound=Callable[..., Any])


def _rows_with_new_levels(table: Table, maker: FrameMaker) -> Rows:
    learned = [*maker.memory.facts.values(), *(v.levels for v in (maker.variables or {}).values())]
    if not any(isinstance(each, Levels) for each in learned):
        return rows_of(table, maker)
    rows = rows_of(table, replace(maker, allows_new_levels=True))
    # On Dask this is a pass of its own: lazy partitions could only warn one by one.
    _report(rows.reduce(attrgetter("unseen")))
    return rows


def _averaged_rows(table: Table, maker: FrameMaker) -> Rows:
    if any(each.kind in CODED and not each.totals for each in (maker.variables or {}).values()):
        raise DataError(
            'new_levels="average" needs each level\'s share of the fitted rows, which this model '
            'was saved without. Fit and save it again, or pass new_levels="na".'
        )
    spec = replace(maker.spec, averages_unseen=True)
    return _rows_with_new_levels(table, replace(maker, spec=spec))


_READERS = {"na": _rows_with_new_levels, "average": _averaged_rows}


def _report(unseen: Unseen) -> None:
    counts = {"takes the mean effect": unseen.averaged, "is NaN": unseen.rows}
    if fates := [f"{fate} for {counted(rows, 'row')}" for fate, rows in counts.items() if rows]:
        found = (f"{shortened(text)} has {listing(new, 4)}" for text, new in unseen.labels.items())
        warn(
            f"The prediction {' and '.join(fates)} with a level that the fit never saw: "
            f"{shortened('; '.join(found), 400)}."
        )


def allows_new_levels(given: Any) -> bool:
    return checks.choice("new_levels", given, ("error", *_READERS)) != "error"


def lenient(fit: Fit, new_levels: str = "na") -> Fit:
    """The same fit, but for what it makes of an unseen level."""
    return replace(fit, recipe=replace(fit.recipe, reader=_READERS[new_levels]))


def is_lenient(fit: Prepared) -> bool:
    return fit.recipe.reader in _READERS.values()


def averages_new_levels(fit: Prepared) -> bool:
    return fit.recipe.reader is _averaged_rows


def with_new_levels(generic: Function) -> Function:
    """Give every method of a generic the argument `new_levels`, which none of them then sees."""

    @wraps(generic)
    def wrapper(*given: Any, new_levels: str = "error", **named: Any) -> Any:
        # No method knows this argument, so each would offer `level` for a misspelling of it.
        misspelled = [key for key in named if "new" in key and "lev" in key]
        if misspelled:
            method = vars(generic)["dispatch"](type(given[0] if given else named.get("fit")))
            misspelled = [key for key in misspelled if key not in signature(method).parameters]
        check_keywords(generic.__name__, misspelled, ["new_levels"])
        if not allows_new_levels(new_levels):
            return generic(*given, **named)
        fit, *others = given or (pop_fit(named),)
        if not isinstance(fit, Prepared):
            raise RlinregError(f"new_levels is for {generic.__name__}(fit, newdata), with a fit.")
        return generic(lenient(fit, new_levels), *others, **named)

    return cast(Function, public(wrapper, checks_arguments=False))
