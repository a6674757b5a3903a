import pickle
from itertools import combinations
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal
from r_answers import assert_same, dataset, read_answers

import rlinreg as r
from rlinreg import progress
from rlinreg.models.subsets import search

MTCARS = r.data("mtcars")


def noise(rows, width, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, width + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(width))])


@pytest.mark.parametrize("case", read_answers(Path(__file__).with_name("answers.jsonl")))
def test_it_agrees_with_leaps(case):
    options = {name.replace(".", "_"): value for name, value in dict(case["options"]).items()}
    fit = r.regsubsets(case["formula"], dataset(case["data"]), **options)
    result = r.summary(fit)
    for field, recorded in case["fields"].items():
        found = getattr(result, field)
        # R labels the rows of `which` by size, and we by id.
        assert_same(found.set_axis(fit.sizes) if field == "which" else found, recorded)
    assert_same(r.coef(fit, len(result.rss) - 1), case["coef"])
    assert_same(r.vcov(fit, len(result.rss) - 1), case["vcov"])
    assert str(result).split("Selection Algorithm")[1].split("\n\nNote:")[0] == case["stars"]


@settings(max_examples=12)
@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from([[], ["x2"]]))
def test_it_finds_what_fitting_every_subset_does(seed, intercept, weighted, forced):
    table = noise(25, 3, seed).eval("twin = x0 - x1").assign(same=4.0)
    weights = np.resize([0, 1, 2.5, 7], 25) if weighted else None
    formula = "y ~ ." if intercept else "y ~ 0 + ."
    got = r.summary(r.regsubsets(formula, table, weights, nbest=2, force_in=forced))
    free, wanted = table.columns.drop(["y", *forced]), []
    for size in range(1, len(free) + 1):
        sides = (" + ".join([*forced, *each]) for each in combinations(free, size))
        fits = [r.lm(formula.replace(".", side), table, weights=weights) for side in sides]
        wanted += sorted(fit.rss for fit in fits if fit.coef.notna().all())[:2]
    assert_allclose(got.rss, wanted)


@pytest.mark.parametrize("all_best", [True, False])
def test_every_field_has_the_same_index(mtcars, all_best):
    fit = r.regsubsets("mpg ~ wt + hp + qsec + am", mtcars, nbest=2, force_in="wt")
    result = r.summary(fit, all_best=all_best)
    for field in ("which", "outmat", "rss", "rsq", "adjr2", "bic"):
        assert getattr(result, field).index.equals(result.cp.index)
    best = result.cp.idxmin()
    assert [*result.which.columns[result.which.loc[best]]] == [*r.coef(fit, best).index]


@pytest.mark.parametrize(
    ("terms", "options", "note"),
    [
        ("", {"weights": "gear", "force_in": "wt", "nbest": 2}, None),
        ("", {"intercept": False, "method": "forward"}, None),
        ("+ 0", {}, "no intercept"),
        ("+ offset(am)", {}, "offset"),
        ("", {"force_in": "hp"}, "wrong columns"),
        ("", {"force_out": "qsec"}, "Cp"),
        ("", {"weights": "am"}, "zero weight"),
        ("", {"weights": "gear", "intercept": False}, "weighted total"),
        ("", {"method": "backward", "nbest": 2}, "runners-up"),
    ],
)
def test_a_departure_from_r_has_a_note(mtcars, terms, options, note):
    printed = str(r.summary(r.regsubsets(f"mpg ~ wt + hp + qsec {terms}", mtcars, **options)))
    assert [note in each for each in printed.split("Note:")[1:]] == [True] * bool(note)


def test_a_subset_answers_as_its_own_fit():
    table = dataset("mixed")
    options = {"weights": "w", "subset": "k > 1", "na_action": "exclude"}
    fit = r.regsubsets("y ~ x + log(z) + gap + offset(k)", table, nbest=2, **options)
    own = r.lm("y ~ x + log(z) + offset(k) + gap - gap", table, **options)
    assert_series_equal(r.coef(fit, size=2), own.coef)
    assert_series_equal(r.coef(fit, [1, 3])[1], own.coef)
    assert_frame_equal(r.vcov(fit, 3), r.vcov(own))
    assert_series_equal(r.predict(fit, size=2), r.fitted(own))
    new = table.dropna()
    assert_series_equal(r.predict(fit, new, 3), r.predict(own, new))
    assert_allclose(r.predict(fit, new)[3], r.predict(own, new))
    assert_allclose(r.coef(fit).loc[3], [*own.coef, 0])
    assert_allclose(r.summary(fit).rss[3], own.rss)
    assert list(r.summary(fit, all_best=False).rss.index) == [1, 3, 5]


def test_a_prediction_needs_only_the_values_that_its_subset_uses():
    fit = r.regsubsets("mpg ~ wt + hp + drat", MTCARS)
    new = MTCARS.head(3).assign(drat=[np.nan, 3, 3], wt=[2, 2, np.nan])
    assert r.predict(fit, {"wt": [3]}, 1).notna().all()
    assert_series_equal(r.predict(fit, new, 2), r.predict(r.lm("mpg ~ wt + hp", MTCARS), new))


def test_matrices_give_what_a_formula_does():
    x, by_formula = MTCARS.drop(columns="mpg"), r.regsubsets("mpg ~ .", MTCARS)
    fit = r.regsubsets(x, MTCARS.mpg)
    assert_frame_equal(r.coef(fit), r.coef(by_formula))
    assert_series_equal(r.predict(fit, x.iloc[:, ::-1], 3), r.predict(by_formula, MTCARS, 3))
    plain = r.regsubsets(x=x.to_numpy(), y=MTCARS.mpg.to_numpy(), force_in=[1], intercept=False)
    assert list(r.coef(plain, 1).index) == ["b", "d"]
    assert_allclose(
        r.predict(pickle.loads(pickle.dumps(plain)), x.to_numpy(), 1), r.predict(plain, id=1)
    )


def test_cp_takes_its_variance_from_all_the_columns():
    forced, free = (r.regsubsets("mpg ~ wt + hp + qsec", MTCARS, force_out=x) for x in ("hp", None))
    assert_allclose(r.summary(forced).cp[1], r.summary(free).cp[1])


def test_the_forced_columns_are_marked_by_name():
    lines = repr(r.regsubsets("mpg ~ wt + hp + qsec", MTCARS, force_in="qsec", force_out=0))
    assert (
        "qsec      TRUE      FALSE\nhp       FALSE      FALSE\nwt       FALSE       TRUE" in lines
    )


@pytest.mark.parametrize("method", ["exhaustive", "forward"])
def test_more_columns_than_rows(method):
    table = noise(20, 40).eval("y = 5 * x7 - 4 * x31 + y / 10")
    fit = r.regsubsets("y ~ .", table, nvmax=3, method=method)
    assert list(r.coef(fit, 2).index) == ["(Intercept)", "x7", "x31"]
    assert r.summary(fit).cp.isna().all()
    with pytest.raises(r.DataError, match="Cp is undefined"):
        r.plot(fit, scale="Cp")
    with pytest.raises(r.DataError, match='method="forward"'):
        r.update(fit, method="backward")


def test_dask_and_large_data_give_the_plain_answer():
    table = noise(9000, 6).eval("y = y + x1").assign(g=np.repeat(list("abc"), 3000), same=2.0)
    table = table.assign(w=np.resize([0, 1, 3], 9000), twin=table.x1 * 3, x2=table.x2 + 1e6)
    table.loc[5, "x3"], table.loc[7, "x4"] = np.nan, 1e4
    fit = r.regsubsets("y ~ . - w", table, "w", nvmax=None)
    lazy = r.update(fit, data=dd.from_pandas(table, npartitions=4))
    assert_frame_equal(r.coef(lazy), r.coef(fit))
    x = r.model_matrix(fit)[r.coef(fit, 5).index]
    roots = np.sqrt(table.w[x.index])
    assert_allclose(
        r.coef(fit, 5),
        np.linalg.lstsq(x.mul(roots, axis=0), table.y[x.index] * roots, 1e-16)[0],
        1e-6,
    )
    assert_allclose(r.predict(lazy, id=3).compute(), r.predict(fit, id=3))


def test_a_hopeless_search_is_refused(monkeypatch):
    monkeypatch.setattr(search, "QUICK_WORK", 1e5)
    for table, nvmax in ((noise(200, 100), 50), (noise(5, 501), 2)):
        with pytest.raises(r.LimitError, match='method="forward"'):
            r.regsubsets("y ~ .", table, nvmax=nvmax)


def test_a_long_search_shows_progress_and_finds_the_same(monkeypatch, capsys):
    quick = r.regsubsets("y ~ .", noise(100, 22), nvmax=22)
    for name, value in (("QUICK_WORK", 1), ("MOST_WORK", 1), ("_STEP", 100)):
        monkeypatch.setattr(search, name, value)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "is_watched", lambda: True)
    assert_frame_equal(r.coef(r.update(quick, really_big=True)), r.coef(quick))
    assert "Searching subsets" in capsys.readouterr().err


@pytest.mark.parametrize(("scale", "top"), [("bic", 3), ("Cp", 3), ("adjr2", 5), ("r2", 8)])
def test_the_plot_has_the_best_at_the_top(scale, top):
    fit = r.regsubsets("mpg ~ .", MTCARS)
    shown = r.plot(fit, scale=scale).images[0].get_array()[-1, :, 3] > 0
    assert list(fit.xnames[shown]) == list(r.coef(fit, top).index)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"force_in": "wght"}, "Did you mean 'wt'"),
        ({"force_in": "wt", "force_out": "wt"}, "both have 'wt'"),
        ({"force_in": [True]}, "each of 3 columns"),
        ({"force_in": [0, 1], "force_out": 2}, "nothing to choose"),
        ({"force_in": [0, 2]}, "which the others alias"),
        ({"force_in": [0, 1]}, "constant or aliased"),
        ({"force_in": 0, "nvmax": 1}, "over 1"),
        ({"method": "seqrep"}, "method must be"),
        ({"data": MTCARS}, "needs x and y"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(r.RlinregError, match=message):
        r.regsubsets("mpg ~ wt + hp + I(2 * wt)", MTCARS, **options)


def test_tidy_is_brooms_table_by_id():
    table = r.tidy(r.regsubsets("mpg ~ wt + hp + qsec", MTCARS))
    assert table.columns[4:].tolist() == ["r.squared", "adj.r.squared", "BIC", "mallows_cp"]
    assert table.loc[2, :"qsec"].tolist() == [True, True, True, False]
    assert_allclose(table.iloc[1, 4:].tolist(), [0.8267855, 0.8148396, -45.70597, 3.35267], 1e-5)


def test_weights_count_in_the_total_without_an_intercept():
    result = r.summary(r.regsubsets("mpg ~ 0 + wt + qsec", MTCARS, weights="hp"))
    whole = r.summary(r.lm("mpg ~ 0 + wt + qsec", MTCARS, weights="hp"))
    assert result.rsq[2] == pytest.approx(whole.r_squared)


def test_aliased_columns_leave_cp_alone_and_a_note_says_that_r_differs():
    plain = r.summary(r.regsubsets("mpg ~ wt + hp + qsec", MTCARS))
    aliased = r.summary(r.regsubsets("mpg ~ wt + hp + I(2 * wt) + qsec", MTCARS))
    assert_series_equal(aliased.cp, plain.cp)
    assert "Note: Cp" in repr(aliased)
    assert "Note:" not in repr(plain)


def test_fitted_values_have_a_column_for_each_subset():
    fit = r.regsubsets("mpg ~ wt + hp + qsec", MTCARS)
    assert_allclose(fit.residuals[2], r.resid(r.lm("mpg ~ wt + hp", MTCARS)))
    assert_frame_equal(fit.fitted_values, r.predict(fit))
