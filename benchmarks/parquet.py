"""Fit a Parquet data set through Dask, beside merely reading it and beside R's biglm.

Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import multiprocessing
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import dask.dataframe as dd
import numpy as np

import rlinreg as r
from benchmarks import page, tables
from benchmarks.contenders import estimates
from benchmarks.measure import in_r, write_for_r

WIDTH = 20
PARTITION_ROWS = 200_000
BIGLM = f"""
chunks <- split(d, seq_len(nrow(d)) %/% 100001)
fit_chunks <- function() Reduce(update, chunks[-1], biglm(y ~ {tables.plus(WIDTH)}, chunks[[1]]))
"""


def read(files: list[str]) -> Any:
    # A bare len() would be answered from the files' metadata.
    return dd.read_parquet(files).map_partitions(lambda part: len(part)).compute().sum()


def fit(files: list[str]) -> Any:
    return estimates(r.lm("y ~ .", dd.read_parquet(files)))


def timed(job: Callable[[list[str]], Any], files: list[str]) -> tuple[float, float]:
    """The median seconds of five runs, and the process's peak resident megabytes."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        job(files)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return median(times), peak / (1e6 if sys.platform == "darwin" else 1e3)


def write(folder: Path, count: int) -> list[str]:
    files = [str(folder / f"part{number}.parquet") for number in range(count)]
    for seed, file in enumerate(files):
        tables.numeric(PARTITION_ROWS, WIDTH, seed).to_parquet(file)
    return files


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def row(name: str, rows: int, seconds: float, megabytes: float | None) -> str:
    peak = f"{megabytes:,.0f}" if megabytes else ""
    return page.row([name, f"{rows:,}", f"{seconds:.2f}", f"{rows / seconds / 1e6:.1f}", peak])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.parquet", description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=20_000_000, help="needs 200 bytes of disk a row"
    )
    parser.add_argument("--write", action="store_true", help="put the rows in docs/performance.md")
    options = parser.parse_args()
    count = max(1, options.rows // PARTITION_ROWS)
    lines = ["| Job | Rows | Seconds | Million rows a second | Peak MB |", "|---|---|---|---|---|"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = in_new_process(write, folder, count)
        tenth = files[: max(1, count // 10)]
        for title, job, some in (
            ("Dask, reading only", read, files),
            ("`lm`", fit, files),
            ("`lm`", fit, tenth),
        ):
            lines.append(row(title, len(some) * PARTITION_ROWS, *in_new_process(timed, job, some)))
        table = dd.read_parquet(files[:5]).compute()
        answer = fit(files[:5])
        np.testing.assert_allclose(answer, estimates(r.lm("y ~ .", table)), rtol=1e-9)
        if shutil.which("Rscript"):
            write_for_r(table, folder)
            biglm = in_r(f"library(biglm); {BIGLM}", "coef(fit_chunks())", folder)
            np.testing.assert_allclose(answer[:, 0], biglm.answer, rtol=1e-9)
            lines.append(row("biglm, chunks already in memory", len(table), biglm.seconds, None))
    print(*lines, sep="\n")
    if options.write:
        page.replace_part(page.PERFORMANCE, "parquet", lambda _: "\n".join(["", *lines, "", ""]))


if __name__ == "__main__":
    main()
