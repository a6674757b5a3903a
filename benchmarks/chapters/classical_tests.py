"""Each classical test beside R, on a course's data and on 300,000 rows."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import on_table
from benchmarks.job import Job, MakeTable, R


def _samples(rows: int) -> pd.DataFrame:
    rng, row = np.random.default_rng(0), np.arange(rows)
    table = pd.DataFrame({"x": rng.normal(size=rows), "y": rng.normal(size=rows)})
    return table.assign(p=rng.random(rows), two=row % 2, five=row % 5, k=rng.integers(0, 2, rows))


def _counts(*rows: list[int]) -> MakeTable:
    return partial(pd.DataFrame, rows, columns=[f"c{column}" for column in range(len(rows[0]))])


# Our call of a table, and R's.
_OF_SAMPLES = {
    "`t_test`": (lambda d: r.t_test("y ~ two", d), "t.test(y ~ two, d)"),
    "`t_test`, paired": (
        lambda d: r.t_test(d["x"], d["y"], paired=True),
        "t.test(d$x, d$y, paired = TRUE)",
    ),
    "`var_test`": (lambda d: r.var_test("y ~ two", d), "var.test(y ~ two, d)"),
    "`wilcox_test`": (lambda d: r.wilcox_test("y ~ two", d), "wilcox.test(y ~ two, d)"),
    "`wilcox_test`, interval": (
        lambda d: r.wilcox_test(d["y"], conf_int=True),
        "wilcox.test(d$y, conf.int = TRUE)",
    ),
    "`ks_test`": (lambda d: r.ks_test(d["x"], d["y"]), "ks.test(d$x, d$y)"),
    "`ks_test`, normal": (lambda d: r.ks_test(d["x"], "pnorm"), "ks.test(d$x, 'pnorm')"),
    "`cor_test`": (lambda d: r.cor_test(d["x"], d["y"]), "cor.test(d$x, d$y)"),
    "`cor_test`, Spearman": (
        lambda d: r.cor_test(d["x"], d["y"], method="spearman"),
        "cor.test(d$x, d$y, method = 'spearman')",
    ),
    "`cor_test`, Kendall": (
        lambda d: r.cor_test(d["x"], d["y"], method="kendall"),
        "cor.test(d$x, d$y, method = 'kendall')",
    ),
    "`kruskal_test`": (lambda d: r.kruskal_test("y ~ five", d), "kruskal.test(y ~ five, d)"),
    "`oneway_test`": (lambda d: r.oneway_test("y ~ five", d), "oneway.test(y ~ five, d)"),
    "`bartlett_test`": (lambda d: r.bartlett_test("y ~ five", d), "bartlett.test(y ~ five, d)"),
    "`chisq_test`": (lambda d: r.chisq_test(d["five"], d["k"]), "chisq.test(d$five, d$k)"),
    "`fisher_test`": (lambda d: r.fisher_test(d["two"], d["k"]), "fisher.test(d$two, d$k)"),
    "`prop_test`": (
        lambda d: r.prop_test(d["k"].sum(), len(d)),
        "prop.test(sum(d$k), nrow(d))",
    ),
    "`binom_test`": (
        lambda d: r.binom_test(d["k"].sum(), len(d)),
        "binom.test(sum(d$k), nrow(d))",
    ),
    "`Box_test`": (lambda d: r.Box_test(d["x"], 10), "Box.test(d$x, 10)"),
}
# On more rows than these, R takes too long.
_MOST_ROWS = {"`wilcox_test`, interval": 20_000, "`cor_test`, Kendall": 5000}
_TABLES = {
    "4 x 3 of 236": _counts([7, 1, 3], [87, 18, 84], [12, 3, 4], [9, 1, 7]),
    "4 x 4 of 96": _counts([1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]),
    "3 x 3 of 200": _counts([30, 20, 15], [20, 25, 22], [17, 21, 30]),
    "2 x 8 of 200": _counts([10, 14, 9, 16, 12, 8, 15, 13], [15, 11, 14, 8, 13, 17, 10, 15]),
}


def _p_value(name: str, table: MakeTable, ours, code: str) -> Job:
    return Job(name, table, on_table(lambda d: ours(d).p_value), {"R": R(f"{code}$p.value")})


def _of_samples(name: str, rows: int) -> Job:
    rows = min(rows, _MOST_ROWS.get(name, rows))
    return _p_value(f"{name}, {rows:,} rows", partial(_samples, rows), *_OF_SAMPLES[name])


def _jobs(rows: int) -> list[Job]:
    table, size = partial(_samples, rows), f"{rows:,} rows"
    return [
        *(_of_samples(name, rows) for name in _OF_SAMPLES),
        Job(
            f"`leveneTest`, {size}",
            table,
            on_table(lambda d: r.leveneTest("y ~ factor(five)", d).iloc[0, 1]),
            {"R": R("leveneTest(y ~ factor(five), d)[1, 2]", "suppressMessages(library(car))")},
        ),
        Job(
            f"`p_adjust`, {size}",
            table,
            on_table(lambda d: r.p_adjust(d["p"], "BH")),
            {"R": R("p.adjust(d$p, 'BH')")},
        ),
    ]


JOBS = [
    *_jobs(48),
    *_jobs(300_000),
    *(
        _p_value(f"`fisher_test`, {name}", table, r.fisher_test, "fisher.test(d, workspace = 2e6)")
        for name, table in _TABLES.items()
    ),
]
