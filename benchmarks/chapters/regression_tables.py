"""Tables of models, from fits that are already made."""

from functools import partial

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import discarded
from benchmarks.job import Job, MakeTable, R, of_fit


def _table_of_four(size: str, table: MakeTable, formula: str) -> Job:
    return of_fit(
        f"`stargazer` of four fits, {size}",
        table,
        formula,
        ours=discarded(lambda fit, _: str(r.stargazer([fit] * 4, type="text"))),
        in_r=R(
            "capture.output(stargazer(fit, fit, fit, fit, type = 'text')); NULL",
            "suppressMessages(library(stargazer))",
        ),
    )


JOBS = [
    _table_of_four("32 x 10", partial(r.data, "mtcars"), "mpg ~ ."),
    _table_of_four("300,000 x 12", partial(tables.numeric, 300_000, 12), "y ~ ."),
]
