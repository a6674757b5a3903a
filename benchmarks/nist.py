"""Count the correct digits on the linear regressions of NIST's Statistical Reference Datasets.

Give the folder that holds NIST's files, such as Longley.dat. R is measured too if Rscript is on the
path, and statsmodels if it is installed.
"""

import argparse
import re
import shutil
import subprocess
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import rlinreg as r

SETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
SETS += [f"Wampler{number}" for number in range(1, 6)]
# At the usual tolerance Filip's last power counts as aliased, in R too.
TOLERANCE = 1e-12
MOST_DIGITS = 15


class Problem(NamedTuple):
    formula: str
    table: pd.DataFrame
    certified: np.ndarray


def read(path: Path) -> Problem:
    """The file's header says on which lines the certified values and the data are."""
    text = path.read_text()
    certified, data = (
        text.splitlines()[int(first) - 1 : int(last)]
        for first, last in re.findall(r"\(lines +(\d+) +to +(\d+)\)", text)
    )
    estimates = dict(re.findall(r"(?m)^ +(B\d+) +(\S+)", "\n".join(certified)))
    table = pd.DataFrame(np.loadtxt(data)).add_prefix("x").rename(columns={"x0": "y"})
    slopes = len(estimates.keys() - {"B0"})
    right = "." if slopes == table.shape[1] - 1 else f"poly(x1, {slopes}, raw = TRUE)"
    formula = f"y ~ {right}" if "B0" in estimates else f"y ~ 0 + {right}"
    return Problem(formula, table, np.array([*estimates.values()], dtype=float))


def by_rlinreg(problem: Problem) -> np.ndarray:
    return r.lm(problem.formula, problem.table, tol=TOLERANCE).coefficients.to_numpy()


def by_statsmodels(problem: Problem) -> np.ndarray:
    import statsmodels.api as sm

    design = r.model_matrix(problem.formula, problem.table)
    return sm.OLS(problem.table.y, design).fit().params.to_numpy()


def by_r(problem: Problem) -> np.ndarray:
    fit = f"lm({problem.formula}, read.csv('stdin'), tol = {TOLERANCE})"
    command = ["Rscript", "-e", f"cat(sprintf('%.17g', coef({fit})))"]
    printed = subprocess.check_output(command, input=problem.table.to_csv(index=False), text=True)
    return np.array(printed.replace("NA", "nan").split(), dtype=float)


def digits(estimates: np.ndarray, certified: np.ndarray) -> float:
    """The log relative error of the worst coefficient."""
    error = np.nan_to_num(np.abs(estimates / certified - 1).max(), nan=1)
    return float(-np.log10(np.clip(error, 10.0**-MOST_DIGITS, 1))) + 0.0


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.nist", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if absent := [name for name in SETS if not (folder / f"{name}.dat").is_file()]:
        parser.error(f"{folder} has no {absent[0]}.dat")
    fitters = {"rlinreg": by_rlinreg}
    fitters |= {"R": by_r} if shutil.which("Rscript") else {}
    fitters |= {"statsmodels": by_statsmodels} if find_spec("statsmodels") else {}
    warnings.simplefilter("ignore")
    problems = {name: read(folder / f"{name}.dat") for name in SETS}
    table = pd.DataFrame(
        {
            title: {name: digits(fit(each), each.certified) for name, each in problems.items()}
            for title, fit in fitters.items()
        }
    )
    table.loc["mean"] = table.mean()
    print(table.round(1))


if __name__ == "__main__":
    main()
