"""Distributions and descriptions of data beside R, on a course's data and on a million rows."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import discarded, on_table
from benchmarks.job import Job, R


def _table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    numbers = {name: random.normal(size=rows) for name in "abcde"}
    return pd.DataFrame(numbers).assign(
        gap=np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
        u=random.random(rows),
        s=random.gamma(3, size=rows),
        k=random.poisson(6, rows),
        g=pd.Categorical(random.choice(list("vwxyz"), rows)),
    )


# The column that each is evaluated at, and its parameters.
_LAWS = {
    "norm": ("a", (1, 2)),
    "t": ("a", (12,)),
    "f": ("s", (3, 25)),
    "chisq": ("s", (5,)),
    "binom": ("k", (20, 0.3)),
    "pois": ("k", (6,)),
    "logis": ("a", (1, 2)),
    "exp": ("s", (2,)),
    "gamma": ("s", (3, 2)),
    "beta": ("u", (2, 5)),
    "unif": ("u", (-1, 3)),
    "lnorm": ("s", (1, 2)),
}
_DESCRIPTIONS = {
    "`summary` of a table": (discarded(r.summary), "{summary(d); NULL}"),
    "`summary` of a column": (lambda d: r.summary(d["a"]), "c(summary(d$a))"),
    "`sd`": (lambda d: r.sd(d["a"]), "sd(d$a)"),
    "`var`": (lambda d: r.var(d["gap"], na_rm=True), "var(d$gap, na.rm = TRUE)"),
    "`cor` of two columns": (lambda d: r.cor(d["a"], d["b"]), "cor(d$a, d$b)"),
    "`cov`": (lambda d: r.cov(d.iloc[:, :5]), "cov(d[1:5])"),
    "`cor`, pairwise": (lambda d: r.cor(d.iloc[:, :6], use="p"), "cor(d[1:6], use = 'p')"),
    "`cor`, Spearman": (lambda d: r.cor(d.iloc[:, :3], method="s"), "cor(d[1:3], method = 's')"),
    # R compares every pair of rows.
    "`cor`, Kendall, 3,000 rows at most": (
        lambda d: r.cor(d.iloc[:3000, :5], method="k"),
        "cor(head(d, 3000)[1:5], method = 'k')",
    ),
    "`table`": (lambda d: r.table(d["g"], d["k"]), "c(table(d$g, d$k))"),
    "`acf`": (lambda d: r.acf(d["a"], plot=False).acf, "c(acf(d$a, plot = FALSE)$acf)"),
    "`pacf`": (lambda d: r.pacf(d["a"], plot=False).acf, "c(pacf(d$a, plot = FALSE)$acf)"),
    "`ptukey`, 1,000 rows at most": (
        lambda d: r.ptukey(d["s"].iloc[:1000], 4, 20),
        "ptukey(head(d$s, 1000), 4, 20)",
    ),
    # R's own is good to four decimals.
    "`qtukey`, one value": (
        discarded(lambda _: r.qtukey(0.95, 4, 20)),
        "{qtukey(0.95, 4, 20); NULL}",
    ),
}


def _distribution(name: str, column: str, parameters: tuple[float, ...]):
    code = f"{name}(d${column}, {', '.join(map(str, parameters))})"
    return lambda d: getattr(r, name)(d[column], *parameters), code


_CALLS = _DESCRIPTIONS | {
    f"`{kind}{law}`": _distribution(kind + law, "u" if kind == "q" else column, parameters)
    for law, (column, parameters) in _LAWS.items()
    for kind in "dpq"
}
JOBS = [
    Job(f"describing: {name}, {rows:,} rows", partial(_table, rows), on_table(ours), {"R": R(code)})
    for rows in (200, 1_000_000)
    for name, (ours, code) in _CALLS.items()
]
