"""Share blocks of rows among the processor's cores, where the BLAS's own threads gain nothing."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

T = TypeVar("T")

_MOST_THREADS, _PARTS_A_THREAD = 4, 4


def in_threads(function: Callable[[slice], T], parts: list[slice]) -> Iterator[T]:
    """The results come in order, so their sum does not depend on the number of threads."""
    count = len(parts) // _PARTS_A_THREAD
    if count < 2 or (count := min(count, _allowed())) < 2:
        yield from map(function, parts)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from pool.map(np.errstate(all="ignore")(function), parts)


def _allowed() -> int:
    """One inside a worker such as Dask's, and never more than the user allows the BLAS."""
    if threading.current_thread() is not threading.main_thread():
        return 1
    limits = (os.environ.get(f"{name}_NUM_THREADS", "") for name in ("OMP", "OPENBLAS", "MKL"))
    return min(_MOST_THREADS, os.cpu_count() or 1, *(int(n) for n in limits if n.isdecimal()))
