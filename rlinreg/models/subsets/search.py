"""Run the search that a call of `regsubsets` asks for, unless it would never end."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from rlinreg.errors import LimitError
from rlinreg.models.subsets.solver.branch_and_bound import estimated_work, exhaustive
from rlinreg.models.subsets.solver.sequential import BestSubsets, Candidates, backward, forward
from rlinreg.progress import progress

Method = Literal["exhaustive", "backward", "forward"]

MOST_COLUMNS = 500
# In the solver's units of work: a fiftieth of a second, half a second, and half an hour.
_STEP, QUICK_WORK, MOST_WORK = 1e6, 2.5e7, 1e11
_WAY_OUT = 'Use method="forward", or a smaller nvmax'


def search(
    candidates: Candidates, largest: int, count: int, method: str, really_big: bool
) -> BestSubsets:
    best_subsets = BestSubsets(len(candidates.columns), largest, count)
    if method == "backward":
        backward(candidates, best_subsets)
    elif method == "forward" or largest == 1:
        forward(candidates, best_subsets)
    else:
        _exhaustive(candidates, best_subsets, really_big)
    return best_subsets


def _exhaustive(candidates: Candidates, best_subsets: BestSubsets, really_big: bool) -> None:
    width = len(candidates.columns)
    if width > MOST_COLUMNS:
        raise LimitError(
            f"An exhaustive search of {width:,} columns is past the limit of {MOST_COLUMNS}. "
            'Use method="forward".'
        )
    done = accumulate(exhaustive(candidates, best_subsets))
    # Most searches end here. The rest have by then the bounds from which to tell their length.
    if all(work < QUICK_WORK for work in done):
        return
    expected = estimated_work(candidates, best_subsets, MOST_WORK)
    if expected > MOST_WORK and not really_big:
        raise LimitError(
            f"An exhaustive search of {width} columns would take over half an hour, and perhaps "
            f"years. {_WAY_OUT}, or pass really_big=True to run it anyway."
        )
    about = "over" if expected > MOST_WORK else "about"
    for _ in progress(
        _steps(done), f"Searching subsets, in {about} {expected / _STEP:,.0f} steps:"
    ):
        pass


def _steps(done: Iterator[float]) -> Iterator[int]:
    last = 0
    for work in done:
        yield from range(last, last := int(work / _STEP))
