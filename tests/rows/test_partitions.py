"""A Dask DataFrame gives the fit that its rows give in memory, however they are partitioned."""

import io
import pickle
import subprocess
import sys
import time
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker
from hypothesis import given, settings
from hypothesis import strategies as st
from r_answers import dataset

import rlinreg as r
from rlinreg.frame.table import open_table
from rlinreg.rows import partitions, scheduling

pytestmark = pytest.mark.filterwarnings("ignore:The minimum is at the top")
# Sorted, so that levels appear late and in the wrong order.
TABLE = dataset("mixed").sort_values(["k", "b"], ascending=False).reset_index(drop=True)
CUTS = (0, 1, 7, 7, 40, 90)


def partitioned(table=TABLE, cuts=CUTS, on_read=lambda part: part):
    parts = [table.iloc[a:b] for a, b in pairwise([0, *sorted(cuts), len(table)])]
    return dd.from_map(lambda at: on_read(parts[at]), range(len(parts)), meta=table.iloc[:0])


def assert_close(got, wanted):
    got = got.compute() if dask.is_dask_collection(got) else got
    pd.testing.assert_frame_equal(
        pd.DataFrame(got),
        pd.DataFrame(wanted),
        rtol=1e-9,
        atol=1e-11,
        check_index_type=False,
        check_column_type=False,
    )


def assert_same_fit(frame, table, formula, function=r.lm, **options):
    got, wanted = function(formula, frame, **options), function(formula, table, **options)
    assert_close(got.coefficients, wanted.coefficients)
    assert_close(got.summary().coefficients, wanted.summary().coefficients)
    assert (got.rss, got.df_residual) == pytest.approx((wanted.rss, wanted.df_residual), rel=1e-9)
    new = table.loc[wanted.residuals.dropna().index[:3]]
    assert_close(got.predict(new), wanted.predict(new))
    return got, wanted


CASES = [
    ("y ~ 1", {}),
    ("y ~ .", {}),
    ("y ~ . - gap - b", {"na_action": "exclude"}),
    ("y ~ 0 + x * factor(k)", {"weights": "w"}),
    ("y ~ b * l + o + gap", {"subset": 'a != "lo" & k != 3'}),
    ("y ~ x + I(2 * x) + a + offset(z)", {"offset": "gap", "subset": "gap > -1"}),
    ("log(y) ~ scale(gap) + poly(z, 5) + I((x - mean(x)) / sd(x))", {"weights": "z / sum(z)"}),
    ("y ~ poly(scale(x), z, degree = 2) + poly(k, 7)", {"subset": "x > mean(x) - 1"}),
    ("y ~ cut(x, 3) + I(z / max(z, 0, c(1, 2))) + I(k %in% c(1, 2))", {}),
    ("y ~ bs(x, knots = c(4.5, 5.5)) + ns(z, knots = 5)", {}),
    ('y ~ relevel(factor(k), ref = "3") + interaction(b, l) + I(o > "M")', {}),
    ("y ~ as.numeric(factor(b)) + factor(l, labels = c('n', 'y')) + C(factor(w), sum)", {}),
    (
        "y ~ ifelse(k > 4, 'High', 'low') + ordered(w)",
        {"contrasts": {"ordered(w)": "contr.helmert"}},
    ),
]


@pytest.mark.parametrize(("formula", "options"), CASES)
def test_the_fit_is_the_fit_in_memory(formula, options):
    got, wanted = assert_same_fit(partitioned(), TABLE, formula, **options)
    assert_close(r.resid(got), r.resid(wanted))


@settings(max_examples=15)
@given(st.lists(st.integers(0, len(TABLE)), max_size=20), st.sampled_from(CASES))
def test_however_the_rows_are_partitioned(cuts, case):
    assert_same_fit(partitioned(cuts=cuts), TABLE, case[0], **case[1])


@pytest.mark.parametrize("formula", ["y ~ b + k", "y ~ as.numeric(b) + x:k"])
def test_unknown_categories(formula):
    kinds = {"b": "category", "k": "category"}
    frame = partitioned().astype(kinds)
    assert not frame.b.cat.known
    assert_same_fit(frame, TABLE.astype(kinds), formula)


def test_columns_of_python_objects():
    table = TABLE.astype({"b": object, "x": object, "l": object})
    table.loc[:10, ["b", "x", "l"]] = None
    with dask.config.set({"dataframe.convert-string": False}):
        assert_same_fit(
            partitioned(table), table, "y ~ b + log(x) + l + scale(z) + as.numeric(factor(b)):x"
        )


def test_large_offsets_and_ill_conditioning():
    table = TABLE.assign(t=1.7e9 + 1e3 * TABLE.x, y=TABLE.y + 1e8)
    for formula in ("y ~ t + z", "y ~ poly(x, 7, raw = TRUE)"):
        got, wanted = r.lm(formula, partitioned(table)), r.lm(formula, table)
        assert_close(got.coefficients, wanted.coefficients)


def test_ridge_from_parquet_reads_only_the_columns_it_needs(tmp_path, monkeypatch):
    partitioned().to_parquet(tmp_path)
    seen = set()

    def spy(part, keep=True):
        seen.update(part.columns if len(part) else ())
        return open_table(part, keep=keep)

    frame = dd.read_parquet(tmp_path)
    wanted = r.linreg("y ~ x * factor(k)", TABLE, ridge=1).coefficients
    monkeypatch.setattr(partitions, "open_table", spy)
    assert_close(r.linreg("y ~ x * factor(k)", frame, ridge=1).coefficients, wanted)
    assert seen == {"y", "x", "k"}


@pytest.mark.parametrize(
    ("call", "passes"),
    [
        (lambda d: str(r.lm("log(y) ~ x * z + I(x > 5)", d, weights="w").summary()), 1),
        (lambda d: r.step(r.lm("y ~ x * z + k + w", d), trace=0), 2),
        (lambda d: r.selectlambda("y ~ x + z", d), 1),
        (lambda d: r.lm("y ~ x * factor(k) + b", d), 2),
        (lambda d: r.lm("y ~ scale(x) + poly(z, 3) + I(k - mean(k))", d), 2),
    ],
)
def test_as_few_passes_as_the_formula_allows(call, passes):
    reads = []
    call(partitioned(on_read=lambda part: reads.append(1) or part))
    assert len(reads) == passes * (len(CUTS) + 1)


@pytest.mark.parametrize(
    "options",
    [{}, {"folds": 7, "standardize": True}, {"seed": 3}, {"folds": "a"}, {"folds": "loo"}],
)
def test_selectlambda_assigns_the_same_folds(options):
    options = options | {"missing_action": "omit", "subset": "z > 2", "weights": "w"}
    got, wanted = (r.selectlambda("y ~ x + gap + b", d, **options) for d in (partitioned(), TABLE))
    assert_close(got.curve, wanted.curve)
    assert_close(got.path, wanted.path)


@pytest.mark.parametrize(
    "tool",
    [
        *(r.anova, r.confint, r.vcov, r.drop1, r.vif, r.vcovHC, r.tidy, r.glance),
        *(r.fitted, r.hatvalues, r.rstudent, r.cooks_distance, r.dfbetas, r.model_matrix),
        lambda fit: r.anova(r.update(fit, ". ~ . - b"), fit),
        lambda fit: r.add1(fit, "~ . + a + x:b"),
        lambda fit: r.step(fit, "~ . + a * l", trace=0).coefficients,
        lambda fit: [r.bptest(fit).statistic],
        lambda fit: r.boxcox(fit, plotit=False).y,
    ],
)
def test_the_toolbox_agrees(tool):
    got, wanted = (r.lm("y ~ x + b + gap", d, weights="w") for d in (partitioned(), TABLE))
    assert_close(tool(got), tool(wanted))


def test_the_summary_leaves_out_only_the_residuals():
    got, wanted = (str(r.lm("y ~ gap", d).summary()) for d in (partitioned(), TABLE))
    assert "Residuals" not in got
    assert got.partition("Coefficients:")[2] == wanted.partition("Coefficients:")[2] != ""


def test_per_row_results_are_lazy():
    fit, reads = r.lm("y ~ poly(x, 2) + b + gap", TABLE), []
    frame = partitioned(on_read=lambda part: reads.append(1) or part)
    lazy = r.predict(fit, frame, interval="prediction")
    assert not reads
    assert_close(lazy, r.predict(fit, TABLE, interval="prediction"))
    with pytest.raises(r.DataError, match="no column 'gap'"):
        r.predict(fit, frame.drop(columns="gap"))


def test_a_fit_pickles_and_ignores_later_changes():
    frame = dd.from_pandas(TABLE, npartitions=3)
    fit = r.lm("y ~ x + b", frame)
    frame["x"] = 0.0
    assert_close(r.fitted(pickle.loads(pickle.dumps(fit))), r.fitted(r.lm("y ~ x + b", TABLE)))


def centred(x):
    return x - x.sum() / max(len(x), 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: r.lm("y ~ ns(x, df = 4)", d), "knots = c"),
        (lambda d: r.lm("y ~ I(x > median(x))", d), "Compute it first"),
        (lambda d: r.lm("y ~ x", d, subset="1:10"), "Use a condition"),
        (lambda d: r.lm("y ~ x", d, subset="which(x > 5)"), "Use a condition"),
        (lambda d: r.lm("y ~ I(x - x[1])", d), "no positions"),
        (lambda d: r.lm("y ~ I(x %in% z)", d), "List the values"),
        (lambda d: r.lm("y ~ I(1:120)", d), "Make it a column"),
        (lambda d: r.lm("y ~ x", d, weights=np.ones(120)), "must be R text"),
        (lambda d: r.lm("y ~ f(x)", d, env={"f": centred}), "depends on other rows"),
        (lambda d: r.linreg("y ~ gap", d), r"12 rows of 120, in gap \(12\)"),
        (lambda d: r.lm("y ~ log(w)", d), r"^log\(w\) is infinite"),
        (lambda d: r.lm("y ~ b", d, subset="x > 99"), "no rows"),
        (lambda d: r.lm("y ~ x", d, subset="x > 99"), "no rows"),
        (lambda d: r.lm("b ~ x", d), "response must be numbers"),
        (lambda d: r.plot(r.lm("y ~ x", d)), "Fit a sample"),
        (lambda d: r.gradient_descent("y ~ x", d), r"\.compute\(\)"),
    ],
)
def test_what_cannot_be_exact_is_refused_with_the_way_out(call, message):
    with pytest.raises(r.RlinregError, match=message):
        call(partitioned())


def test_a_partition_that_cannot_be_read_is_our_error(tmp_path):
    partitioned().to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    (tmp_path / "part.5.parquet").write_text("damaged")
    with pytest.raises(r.DataError, match="could not compute a partition"):
        r.lm("y ~ x", frame)


def test_a_fault_of_our_own_in_a_partition_is_not_blamed_on_the_data():
    with pytest.raises(ZeroDivisionError):
        r.lm("y ~ x", partitioned()).rows.reduce(lambda frame: 1 // 0)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("stream", "shown"), [(Terminal(), True), (io.StringIO(), False)])
def test_a_long_run_shows_progress_only_on_a_terminal(stream, shown, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("rlinreg.progress.QUIET_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    r.lm("y ~ x", partitioned(on_read=lambda part: time.sleep(0.02) or part))
    assert ("Dask tasks [" in stream.getvalue()) == shown


def test_dask_and_matplotlib_are_imported_only_when_used():
    code = (
        "import sys, rlinreg as r; print(r.lm('mpg ~ wt', r.data('mtcars')).summary());"
        "print(sorted({'dask', 'matplotlib', 'scipy.stats'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split()[-1] == "[]"


@pytest.fixture(scope="module")
def cluster():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as local:
        yield local


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


def test_on_a_cluster(client, monkeypatch):
    frame = partitioned()
    got, wanted = assert_same_fit(
        frame, TABLE, "y ~ poly(x, 2) * b + gap + I(2 * gap)", weights="w"
    )
    assert_close(r.resid(got), r.resid(wanted))
    assert_close(*(r.selectlambda("y ~ x + b", d, seed=1).curve for d in (frame, TABLE)))
    with pytest.raises(r.DataError, match=r"^log\(w\) is infinite"):
        r.lm("y ~ log(w)", frame)


def test_progress_on_a_cluster(client, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(scheduling, "QUIET_SECONDS", 0.01)
    slow = partitioned(on_read=lambda part: time.sleep(0.1) or part)
    assert_same_fit(slow, TABLE, "y ~ x")
    assert "Completed" in capsys.readouterr().out


def test_losing_a_worker_in_mid_fit_gives_the_same_answer(client, tmp_path):
    marker = tmp_path / "lost"

    def die_once(part):
        import os

        if 60 in part.index and not marker.exists():
            marker.write_text(get_worker().address)
            os._exit(1)
        return part

    assert_same_fit(partitioned(cuts=range(10, 120, 10), on_read=die_once), TABLE, "y ~ x * z")
    assert marker.read_text() not in client.scheduler_info()["workers"]


@pytest.mark.parametrize(
    "function",
    [
        np.cumsum,
        lambda v: pd.Series(v).shift(fill_value=0).to_numpy(),
        lambda v: v - v.mean(),
        lambda v: v / v.max(),
    ],
)
def test_a_function_that_looks_across_rows_is_refused_on_partitions_and_new_rows(function):
    by_level = partitioned(cuts=np.flatnonzero(TABLE.k.diff()).tolist())
    with pytest.raises(r.RlinregError, match="depends on other rows"):
        r.lm("y ~ f(k)", by_level, env={"f": function})
    with pytest.raises(r.RlinregError, match="depends on other rows"):
        r.lm("y ~ f(k)", TABLE, env={"f": function}).predict(TABLE[:1])


def test_a_function_of_each_row_works_on_partitions():
    looked_up = np.vectorize({level: level**0.5 for level in range(1, 9)}.__getitem__)
    env = {"f": looked_up, "g": lambda v, top: np.where(v > top, "high", "low")}
    assert_same_fit(partitioned(), TABLE, "y ~ f(k) + g(x, 5)", env=env)
