"""`new_levels="na"`: a fit whose recipe leaves out the new rows that have an unseen level."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import signature
from operator import attrgetter
from typing import Any, TypeVar, cast

from rlinreg import checks
from rlinreg.errors import RlinregError, counted, listing, shortened, warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.factors import Levels
from rlinreg.frame.table import Table
from rlinreg.frame.unseen import Unseen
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


def _report(unseen: Unseen) -> None:
    if unseen.rows:
        found = (f"{shortened(text)} has {listing(new, 4)}" for text, new in unseen.labels.items())
        warn(
            f"The prediction is NaN for {counted(unseen.rows, 'row')} with a level that the fit "
            f"never saw: {shortened('; '.join(found), 400)}."
        )


def allows_new_levels(given: Any) -> bool:
    return checks.choice("new_levels", given, ("error", "na")) == "na"


def lenient(fit: Fit) -> Fit:
    """The same fit, but for what it makes of an unseen level."""
    return replace(fit, recipe=replace(fit.recipe, reader=_rows_with_new_levels))


def is_lenient(fit: Prepared) -> bool:
    return fit.recipe.reader is _rows_with_new_levels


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
        return generic(lenient(fit), *others, **named)

    return cast(Function, public(wrapper, checks_arguments=False))
