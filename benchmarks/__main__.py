"""Time every job beside its peers, check that the answers agree, and print a Markdown table."""

import argparse
import pkgutil
import shutil
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import chapters
from benchmarks.job import Job, R
from benchmarks.jobs import HEADLINE, WIDER
from benchmarks.measure import Measurement, in_python, in_r, write_for_r


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Peers order their results differently, so the numbers are compared sorted."""
    return ours.shape == theirs.shape and np.allclose(
        np.sort(ours), np.sort(theirs), rtol=1e-6, atol=1e-9, equal_nan=True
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


def shown(measurement: Measurement) -> str:
    ms, megabytes = 1000 * measurement.seconds, measurement.peak_bytes / 1e6
    time = f"{ms:,.0f}" if ms >= 100 else f"{ms:.3g}"
    return f"{time} ({megabytes:,.0f} MB)" if megabytes >= 1 else time


def verdict(compared: dict[str, bool]) -> str:
    if differing := [name for name, same in compared.items() if not same]:
        return f"DIFFER: {', '.join(differing)}"
    return "agree" if compared else "not comparable"


def run(job: Job, with_peers: bool) -> bool:
    """Print the job's row, and say whether every comparable answer agrees."""
    table = job.table()
    ours = in_python(job.ours(table))
    peers = measure_peers(job, table) if with_peers else {}
    ranked = sorted(peers.items(), key=lambda pair: pair[1].seconds)
    compared = {name: agree(ours.answer, m.answer) for name, m in ranked if m.answer is not None}
    cells = [
        job.name,
        shown(ours),
        ", ".join(f"{name} {shown(measurement)}" for name, measurement in ranked),
        f"{ranked[0][1].seconds / ours.seconds:.1f}" if ranked else "",
        f"{job.goal:g}",
        verdict(compared),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return all(compared.values())


def chapter_jobs() -> list[Job]:
    modules = pkgutil.iter_modules(chapters.__path__, "benchmarks.chapters.")
    return [job for module in modules for job in import_module(module.name).JOBS]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--headline", action="store_true", help="run only the main jobs")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    jobs = HEADLINE if options.headline else HEADLINE + WIDER + chapter_jobs()
    chosen = [job for job in jobs if any(word in job.name for word in options.words or [""])]
    warnings.simplefilter("ignore")
    print("| Job | rlinreg, ms | Peers, ms | Ratio | Goal | Answers |\n|---|---|---|---|---|---|")
    agreements = [run(job, with_peers=not options.alone) for job in chosen]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
