"""Time every job beside its peers, check that the answers agree, and print a Markdown table."""

import argparse
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import page
from benchmarks.chapters import (
    categories,
    checking,
    classical_tests,
    curves,
    describing,
    effects,
    experiments,
    gam,
    glm,
    glmer,
    gls,
    instruments,
    lasso,
    least_squares,
    mixed,
    panels,
    pictures,
    regression_tables,
    robust,
    scoring,
    subsets,
)
from benchmarks.job import Job, R
from benchmarks.measure import Measurement, in_python, in_r, write_for_r

SECTIONS = {
    "Least squares and ridge": least_squares.JOBS,
    "Checking a model": checking.JOBS,
    "Generalized linear models": glm.JOBS,
    "Ordered and unordered categories": categories.JOBS,
    "Robust regression": robust.JOBS,
    "Additive models": gam.JOBS,
    "Curves": curves.JOBS,
    "Average effects": effects.JOBS,
    "Mixed models": mixed.JOBS + glmer.JOBS,
    "Generalized least squares and error strata": gls.JOBS,
    "Experiments": experiments.JOBS,
    "Choosing and shrinking": lasso.JOBS + subsets.JOBS,
    "Econometrics": instruments.JOBS + panels.JOBS + regression_tables.JOBS,
    "Describing data": describing.JOBS,
    "Pictures of data": pictures.JOBS,
    "Classical tests": classical_tests.JOBS,
    "Fits in bulk": scoring.JOBS,
}
MAIN_JOBS = [
    "mtcars, `mpg ~ .`",
    "1,000,000 x 20",
    "200,000 x 5, factors of 50 and 200 levels",
    "`selectlambda`, 100,000 x 50, 100 values",
    "`step`, 10,000 x 30",
    "predict one row",
    "logistic, 1,000,000 x 20",
    "`cv_glmnet`, gaussian, 100,000 x 50",
    "`lmer`, a slope by group, 500,000 rows, 20,000 groups",
    "`gam` of three smooths by REML, 250,000 rows",
    "`plm`, two-way within, clustered, 1,000,000 x 5, 50,000 x 25 levels",
    "`avg_slopes` of a logit with an interaction, 200,000 rows",
]


def agree(ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> bool:
    """Peers order their results differently, so the numbers are compared sorted."""
    return ours.shape == theirs.shape and np.allclose(
        np.sort(ours), np.sort(theirs), rtol=1e-6, atol=tolerance, equal_nan=True
    )


def measure_peers(job: Job, table: pd.DataFrame) -> dict[str, Measurement]:
    peers = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, peer in job.peers.items():
            try:
                if not isinstance(peer, R):
                    peers[name] = in_python(peer(table))
                elif shutil.which("Rscript"):
                    write_for_r(table, Path(folder))
                    peers[name] = in_r(peer.setup, peer.code, Path(folder))
            except (ImportError, RuntimeError) as error:
                print(f"{job.name}: {name} is left out: {error}", file=sys.stderr)
    return peers


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.1 else f"{1000 * seconds:.3g}"


def shown(measurement: Measurement) -> str:
    time, megabytes = milliseconds(measurement.seconds), measurement.peak_bytes / 1e6
    return f"{time} ({megabytes:,.0f} MB)" if megabytes >= 1 else time


def verdict(compared: dict[str, bool]) -> str:
    if differing := [name for name, same in compared.items() if not same]:
        return f"DIFFER: {', '.join(differing)}"
    return "agree" if compared else "not comparable"


def run(job: Job, with_peers: bool) -> tuple[list[str], bool]:
    """The job's row, and whether every comparable answer agrees."""
    table = job.table()
    ours = in_python(job.ours(table))
    peers = measure_peers(job, table) if with_peers else {}
    ranked = sorted(peers.items(), key=lambda pair: pair[1].seconds)
    compared = {
        name: agree(ours.answer, m.answer, job.tolerance)
        for name, m in ranked
        if m.answer is not None
    }
    cells = [
        job.name,
        shown(ours),
        milliseconds(ours.first_seconds),
        ", ".join(f"{name} {shown(measurement)}" for name, measurement in ranked),
        f"{ranked[0][1].seconds / ours.seconds:,.1f}" if ranked else "",
        verdict(compared),
    ]
    return cells, all(compared.values())


def record(cells: list[str]) -> None:
    if cells[0] in MAIN_JOBS:
        page.write(page.PERFORMANCE, cells, {"The main jobs": MAIN_JOBS})
    else:
        names = {title: [job.name for job in each] for title, each in SECTIONS.items()}
        page.write(page.TIMINGS, cells, names)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--headline", action="store_true", help="run only the main jobs")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--alone", action="store_true", help="leave the peers out")
    how.add_argument("--write", action="store_true", help="put the rows in the manual")
    options = parser.parse_args()
    jobs = [job for each in SECTIONS.values() for job in each]
    if options.headline:
        jobs = [job for job in jobs if job.name in MAIN_JOBS]
    chosen = [job for job in jobs if any(word in job.name for word in options.words or [""])]
    warnings.simplefilter("ignore")
    print(page.HEADER)
    all_agree = True
    for job in chosen:
        cells, agrees = run(job, with_peers=not options.alone)
        print(page.row(cells), flush=True)
        all_agree &= agrees
        if options.write:
            record(cells)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
