"""Text is R's to the character. HTML and LaTeX are R's apart from spacing and styles."""

import html
import math
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from r_answers import PUBLIC, dataset, read_answers

import rlinreg as r
from rlinreg.regression_tables import columns

MODELS, *CASES = read_answers(Path(__file__).with_name("answers.jsonl"))
PANEL = Path(__file__).parents[1] / "models" / "panel" / "panel.csv"


@cache
def fit_of(name):
    if name == "tested":
        return r.coeftest(fit_of("b"), r.vcovHC)
    function, formula, table, *more = MODELS[name]
    options = dict(*more)
    if "family" in options:
        options["family"] = eval(options["family"].replace(".", "_"), {**PUBLIC})  # noqa: S307
    rows = pd.read_csv(PANEL) if table == "panel" else dataset(table)
    return getattr(r, function.replace(".", "_"))(formula, data=rows, **options)


@pytest.fixture(autouse=True)
def statistics_as_in_r(monkeypatch):
    """R's F ignores se, its within R2 has no name, and its coeftest has no N and no response.

    It also calls a chi-squared statistic F. Ours are tested in test_robust_tables.py.
    """
    own_column, made = columns._own_column, []

    def as_in_r(fit):
        column = own_column(fit)
        if isinstance(fit, pd.DataFrame):
            return column._replace(response="", statistics={})
        made.append({code.removeprefix("within."): s for code, s in column.statistics.items()})
        return column._replace(statistics=made[-1])

    monkeypatch.setattr(columns, "_own_column", as_in_r)
    monkeypatch.setattr(columns, "_f_statistic", lambda _: made[-1]["f"])
    monkeypatch.setattr(columns, "_with_chi_squared", dict)


def comparable(text, form):
    if form == "html":
        text = html.unescape(re.sub(r' style="[^"]*"', "", text))
    # R wraps a lone model's caption in a \multicolumn of one, which changes nothing.
    text = re.sub(r"\\multicolumn\{1}\{c}\{(\\textit\{Dependent variable:})}", r"\1", text)
    return text if form == "text" else "".join(text.split())


@pytest.mark.filterwarnings("ignore:The effects absorb")
@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: " ".join([*case["fits"], *case["arguments"]])
)
def test_the_table_is_rs(case):
    arguments = {
        name.replace(".", "_"): math.nan if value is None else value
        for name, value in case["arguments"].items()
    }
    fits = {name: fit_of(name) for name in case["fits"]}
    if "ci" in arguments:
        # R's intervals are normal. Given those, the layout is R's.
        wanted = np.broadcast_to(arguments["ci"], len(fits))
        arguments["ci_custom"] = [
            r.confint_default(fit, level=arguments.get("ci_level", 0.95)) if is_wanted else None
            for fit, is_wanted in zip(fits.values(), wanted, strict=True)
        ]
    # The fits are variables of the calling line, as they were in R, for `object_names`.
    call = f"stargazer({', '.join(case['fits'])}, **arguments)"
    table = eval(call, {"stargazer": r.stargazer, "arguments": arguments, **fits})  # noqa: S307
    form = arguments["type"]
    assert comparable(str(table), form) == comparable(case["printed"], form)
