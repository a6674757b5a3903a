"""Time one contender, in Python or in R, and find its peak memory."""

import os
import subprocess
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# After its first call, a contender runs three times, and until this many seconds have passed.
SECONDS = 0.5
# One whose first call takes longer than this runs just once more.
SLOW_SECONDS = 3.0


class Measurement(NamedTuple):
    """`answer` is None for a peer that solves a somewhat different problem."""

    seconds: float
    first_seconds: float
    peak_bytes: float
    answer: np.ndarray | None


def in_python(run: Callable[[], Any]) -> Measurement:
    start = time.perf_counter()
    answer = run()
    first = time.perf_counter() - start
    times: list[float] = []
    while len(times) < (3 if first < SLOW_SECONDS else 1) or sum(times) < SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    numbers = None if answer is None else np.ravel(answer).astype(float)
    return Measurement(median(times), first, peak, numbers)


def write_for_r(table: pd.DataFrame, folder: Path) -> None:
    numbers = table.select_dtypes("number")
    numbers.to_numpy(dtype=float).T.tofile(folder / "numbers")
    (folder / "names").write_text("\n".join(numbers.columns) + "\n")
    for name in table.columns.difference(numbers.columns):
        (folder / f"{name}.text").write_text("\n".join(table[name]) + "\n")


def in_r(setup: str, code: str, folder: Path) -> Measurement:
    """Run R code on the table that `write_for_r` left in the folder, which it sees as `d`."""
    script = Path(__file__).with_name("measure.R")
    (folder / "setup.R").write_text(setup)
    (folder / "timed.R").write_text(f"run <- function() {{ {code} }}")
    arguments = [
        "Rscript",
        str(script),
        str(folder),
        *map(str, (SECONDS, os.cpu_count(), SLOW_SECONDS)),
    ]
    finished = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise RuntimeError(finished.stderr.strip())
    result = np.fromfile(folder / "result")
    return Measurement(*result[:3].tolist(), result[3:] if len(result) > 3 else None)
