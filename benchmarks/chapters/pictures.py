"""Pictures of data beside R, on a course's rows and on a million. Both sides paint their pixels."""

from functools import partial

import matplotlib.pyplot as plt

import rlinreg as r
from benchmarks import tables
from benchmarks.job import Job, R

# Our call of a table, and R's.
_PICTURES = {
    "plot": (lambda d: r.plot("y ~ x1", d, col="factor(a)"), "plot(y ~ x1, d, col = factor(a))"),
    "pairs": (lambda d: r.pairs("~ x1 + x2 + y", d), "pairs(~ x1 + x2 + y, d)"),
    "hist": (lambda d: r.hist(d["y"]), "hist(d$y)"),
    "boxplot": (lambda d: r.boxplot("y ~ a", d), "boxplot(y ~ a, d)"),
    "interaction_plot": (
        lambda d: r.interaction_plot(d["a"], d["b"], d["y"]),
        "interaction.plot(d$a, d$b, d$y)",
    ),
    "qqPlot": (lambda d: r.qqPlot(d["y"]), "qqPlot(d$y)"),
    "influencePlot": (lambda d: r.influencePlot(r.lm("y ~ x1", d)), "influencePlot(lm(y ~ x1, d))"),
}


def _painted(draw, table):
    draw(table)
    plt.gcf().canvas.draw()
    plt.close("all")


JOBS = [
    Job(
        f"pictures: `{name}`, {rows:,} rows",
        partial(tables.with_factors, rows, 2, a=4, b=3),
        partial(partial, _painted, ours),
        {"R": R(f"{{png(tempfile()); {code}; dev.off(); NULL}}", "suppressMessages(library(car))")},
    )
    for rows in (100, 1_000_000)
    for name, (ours, code) in _PICTURES.items()
]
