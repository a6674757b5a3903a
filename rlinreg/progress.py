"""A progress line for a long loop, shown on a terminal or in a notebook, and then erased."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30
# With plain text alone, an export would keep an empty box.
_BLANK = {"text/plain": "", "text/html": "", "text/markdown": "", "text/latex": ""}


def notebook() -> Any:
    """The IPython shell, if a notebook runs this."""
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def is_watched() -> bool:
    if os.environ.get("RLINREG_PROGRESS") == "0":
        return False
    return bool(notebook() or (sys.stderr and sys.stderr.isatty()))


def progress(items: Iterable[Item], title: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a bar once they have taken a few seconds, or a count if there is no total."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with progress_line(title) as show:
        for done, item in enumerate(items):
            show(done, total)
            yield item


@contextmanager
def progress_line(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """A function to call with how much is done, and of what total."""
    start = time.monotonic()
    due, line = start + QUIET_SECONDS, ""

    def show(done: int, total: int | None) -> None:
        nonlocal due, line
        if (now := time.monotonic()) >= due and is_watched():
            due, line = now + _REDRAW_SECONDS, f"{title} {_bar(done, total)} | {now - start:.0f} s"
            _draw(line, f"\r{line}")

    try:
        yield show
    finally:
        if line:
            _draw("", f"\r{' ' * len(line)}\r")


def _draw(line: str, on_terminal: str) -> None:
    """A notebook saves all that was ever printed, but only the last state of a display."""
    if shell := notebook():
        _display(shell.execution_count).update({"text/plain": line} if line else _BLANK, raw=True)
    else:
        print(on_terminal, end="", file=sys.stderr, flush=True)


@lru_cache(maxsize=1)
def _display(cell: int) -> Any:
    """One serves all the loops of a cell."""
    return sys.modules["IPython.display"].display(_BLANK, raw=True, display_id=True)


def _bar(done: int, total: int | None) -> str:
    if not total:
        return f"{done:,}"
    return f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {done:,} of {total:,}"
