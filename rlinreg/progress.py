"""A progress line for a long loop, shown on a terminal or in a notebook."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


def progress(items: Iterable[Item], title: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a bar once they have taken a few seconds, or a count if there is no total."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    start = time.monotonic()
    due, line = start + QUIET_SECONDS, ""
    try:
        for done, item in enumerate(items):
            if (now := time.monotonic()) >= due and is_watched():
                line = f"{title} {_bar(done, total)} | {now - start:.0f} s"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
                due = now + _REDRAW_SECONDS
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)


def _bar(done: int, total: int | None) -> str:
    if not total:
        return f"{done:,}"
    return f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {done:,} of {total:,}"
