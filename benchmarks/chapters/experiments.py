"""Designed experiments, beside R: on a course's data, and on 300,000 rows."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.job import Job, R

_FORMULA = "y ~ a * b + x1 + I(x1^2)"


def _quietly(use: Callable[..., Any], *arguments: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=r.RlinregWarning):
        return use(*arguments)


def _job(name: str, rows: int, use: Callable[..., Any], code: str, formula: str = _FORMULA) -> Job:
    def ours(table: pd.DataFrame) -> Callable[[], Any]:
        table = table.astype({"a": "category", "b": "category"})
        return partial(_quietly, use, r.aov(formula, table), table)

    setup = (
        "library(car); library(emmeans); library(multcomp); "
        "emm_options(msg.interaction = FALSE); "
        "options(contrasts = c('contr.sum', 'contr.poly')); "
        f"d$a <- factor(d$a); d$b <- factor(d$b); fit <- aov({formula}, d)"
    )
    table = partial(tables.with_factors, rows, 1, a=3, b=7)
    return Job(f"experiments: {name}, {rows:,} rows", table, ours, {"R": R(code, setup)})


def _jobs(rows: int) -> list[Job]:
    return [
        _job(
            "aov and its summary",
            rows,
            lambda _, d: r.summary(r.aov(_FORMULA, d))["Sum Sq"],
            f"summary(aov({_FORMULA}, d))[[1]][['Sum Sq']]",
        ),
        _job(
            "model_tables",
            rows,
            lambda fit, _: r.model_tables(fit, "means").tables["b"],
            "c(model.tables(fit, 'means')$tables$b)",
            "y ~ a * b",
        ),
        _job(
            "TukeyHSD, 234 comparisons",
            rows,
            lambda fit, _: r.TukeyHSD(fit)["a:b"]["diff"],
            "TukeyHSD(fit)[['a:b']][, 'diff']",
            "y ~ a * b",
        ),
        _job(
            "pairwise_t_test",
            rows,
            lambda _, d: r.pairwise_t_test(d["y"], d["b"]).p_value.iloc[:, 0],
            "pairwise.t.test(d$y, d$b)$p.value[, 1]",
        ),
        _job("Anova II", rows, lambda fit, _: r.Anova(fit)["Sum Sq"], "Anova(fit)[['Sum Sq']]"),
        _job(
            "Anova III",
            rows,
            lambda fit, _: r.Anova(fit, 3)["Sum Sq"],
            "Anova(fit, type = 3)[['Sum Sq']]",
        ),
        _job(
            "emmeans",
            rows,
            lambda fit, _: r.summary(r.emmeans(fit, "~ b | a"))["emmean"],
            "summary(emmeans(fit, ~ b | a))$emmean",
        ),
        _job(
            "pairs of emmeans, 210 comparisons",
            rows,
            lambda fit, _: r.summary(r.pairs(r.emmeans(fit, "~ a * b")), infer=True)["SE"],
            "summary(pairs(emmeans(fit, ~ a * b)), infer = TRUE)$SE",
        ),
        _job(
            "glht and its summary, 21 comparisons",
            rows,
            lambda fit, _: r.summary(r.glht(fit, r.mcp(b="Tukey"))).test.tstat,
            "summary(glht(fit, mcp(b = 'Tukey')))$test$tstat",
            "y ~ a + b",
        ),
        _job(
            "emtrends",
            rows,
            lambda fit, _: r.summary(r.emtrends(fit, "a", "x1"))["x1.trend"],
            "summary(emtrends(fit, ~ a, 'x1'))$x1.trend",
            "y ~ a * x1 + b",
        ),
    ]


JOBS = [*_jobs(200), *_jobs(300_000)]
