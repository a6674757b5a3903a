import pickle
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import dataset, read_answers

import rlinreg as r

MTCARS = r.data("mtcars")


def absolute(observed, predicted):
    return np.abs(observed - predicted).mean()


def squared(observed, predicted):
    return np.square(observed - predicted).mean()


def by_refitting(fitter, table, labels, **options):
    """Both estimates, straight from their definitions."""

    def errors(training):
        return (table.y - r.predict(fitter(data=training), table, **options)) ** 2

    each = {label: errors(table[labels != label]) for label in set(labels)}
    raw = sum(squares[labels == label].sum() for label, squares in each.items()) / len(table)
    overall = sum(squares.mean() * np.mean(labels == label) for label, squares in each.items())
    return raw, raw + errors(table).mean() - overall


def simulated(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["x", "z", "y"])
    return table.assign(g=np.resize(list("aabb"), rows), w=random.uniform(0.1, 5, rows))


@pytest.mark.parametrize("case", read_answers(Path(__file__).with_name("answers.jsonl")))
@pytest.mark.filterwarnings("ignore:bs.* beyond its boundary knots")
def test_it_agrees_with_boot(case):
    table = dataset(case["data"])
    fitter = r.glm_nb if case["family"] == "nb" else partial(r.glm, family=case["family"])
    fit = fitter(case["formula"], data=table, weights=case["weights"])
    rtol = 1e-8 if case["family"] == "gaussian" else 1e-5
    assert_allclose(r.cv_glm(table, fit).delta, case["squared"], rtol)
    assert_allclose(r.cv_glm(table, fit, absolute).delta, case["absolute"], rtol)


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.sampled_from(["x * g", "poly(x, 2):g", "I(x > mean(x)) + z", "ns(x * pi, 2) + offset(z)"]),
    st.sampled_from([None, "w"]),
    st.sampled_from([3, 14]),
    st.sampled_from([None, squared]),
)
def test_it_is_what_refitting_gives(seed, terms, weights, count, cost):
    table, labels = simulated(14, seed), np.arange(14) % count
    fitter = partial(r.lm, f"y ~ {terms}", weights=weights)
    got = r.cv_glm(table, fitter(data=table), cost, folds=labels if count < 14 else None)
    assert count == got.K
    assert_allclose(got.delta, by_refitting(fitter, table, labels), 1e-6)


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ ns(x, 3)"])
@pytest.mark.parametrize("count", [None, 4])
def test_only_the_fitted_rows_count(formula, count):
    table = simulated(30)
    table.loc[[2, 9], "y"] = np.nan
    fit = r.lm(formula, table, subset="z > -1", na_action="exclude")
    clean = table.dropna().query("z > -1")
    wanted = r.cv_glm(clean, r.lm(formula, clean), K=count).delta[0]
    for data in (table, clean, None):
        assert_allclose(r.cv_glm(data, fit, K=count).delta[0], wanted)


@pytest.mark.parametrize("cost", [None, squared])
@pytest.mark.parametrize("folds", [None, "gear"])
def test_rows_of_zero_weight_do_not_count(cost, folds):
    fit, used = r.lm("mpg ~ wt", MTCARS, weights="carb - 1"), MTCARS.query("carb > 1")
    got, wanted = (r.cv_glm(d, r.update(fit, data=d), cost, folds=folds) for d in (MTCARS, used))
    assert_allclose([got.K, *got.delta], [wanted.K, *wanted.delta])


def test_variables_outside_a_table_are_left_out_too():
    variables = {"y": MTCARS.mpg.to_numpy(), "x": MTCARS.hp.to_numpy(), "k": 3}
    fit = pickle.loads(pickle.dumps(r.lm("y ~ ns(x, k)", env=variables)))
    assert_allclose(
        r.cv_glm(None, fit).delta, r.cv_glm(MTCARS, r.lm("mpg ~ ns(hp, 3)", MTCARS)).delta
    )


def test_a_row_of_extreme_leverage_is_refitted():
    table = simulated(20)
    table.loc[4, "x"] = 1e7
    fitter = partial(r.lm, "y ~ x + z")
    assert_allclose(
        r.cv_glm(table, fitter(data=table)).delta, by_refitting(fitter, table, np.arange(20))
    )


@pytest.mark.parametrize("options", [{}, {"cost": squared}, {"folds": np.arange(32)}])
def test_a_level_of_one_row_is_pointed_out(options):
    with pytest.warns(r.RlinregWarning, match="In 2 folds"):
        got = r.cv_glm(MTCARS, r.lm("mpg ~ factor(carb)", MTCARS), **options)
    groups = MTCARS.groupby("carb").mpg
    others = (groups.transform("sum") - MTCARS.mpg) / (groups.transform("size") - 1).replace(
        0, np.nan
    )
    assert_allclose(got.delta[0], squared(MTCARS.mpg, others.fillna(groups.mean()[1])))


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
def test_separated_rows_are_not_predicted_from_themselves():
    table = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9.0], "y": [0, 0, 0, 0, 1, 1]})
    wrong = r.cv_glm(
        table, r.glm("y ~ x", "binomial", table), lambda y, p: np.mean(abs(y - p) > 0.6)
    )
    assert_allclose(wrong.delta[0], 1 / 6)


@pytest.mark.parametrize("options", [{}, {"K": 5}, {"folds": "round(w)"}])
def test_dask_and_large_data_give_the_plain_answer(options):
    table = simulated(2600).assign(same=2.0, x=lambda d: d.x + 1e5)
    table.loc[3, "z"], table.loc[8, "y"], table.loc[10:20, "w"] = 300, np.nan, 0
    fit = r.lm("y ~ poly(x, 2) + z * g + same", table, weights="w")
    lazy = dd.from_pandas(table, npartitions=3)
    plain = r.cv_glm(table, fit, squared, **options).delta
    assert_allclose(r.cv_glm(table, fit, **options).delta, plain)
    assert_allclose(r.cv_glm(lazy, fit, **options).delta, plain)


def test_a_glm_on_many_rows_is_what_refitting_gives():
    table = simulated(6000).eval("y = 1.0 * (x + y > 0)")
    fitter, labels = partial(r.glm, "y ~ x + z * g", "binomial"), np.arange(6000) % 3
    wanted = by_refitting(fitter, table, labels, type="response")
    assert_allclose(r.cv_glm(table, fitter(data=table), folds=labels).delta, wanted, 1e-6)


def test_folds_are_the_same_unless_they_are_changed():
    run = partial(r.cv_glm, MTCARS, r.lm("mpg ~ wt", MTCARS))
    assert repr(run(K=10)) == repr(run(K=10)) != repr(run(K=10, seed=1))
    assert repr(run(K=32)) == "$K\n[1] 32\n\n$delta\n[1] 10.25071 10.22491\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": MTCARS[:20]}, "data has 20 rows"),
        ({"data": MTCARS[16:], "glmfit": r.lm("mpg ~ wt", MTCARS[:16])}, "another fit"),
        (
            {"data": MTCARS[::-1], "glmfit": r.lm("mpg ~ wt", MTCARS, weights=np.arange(1, 33))},
            "another fit",
        ),
        ({"data": MTCARS[16:], "glmfit": r.lm("mpg ~ ns(wt, 2)", MTCARS[:16])}, "another fit"),
        ({"data": r.lm("mpg ~ wt", MTCARS)}, "table comes first"),
        ({"glmfit": r.lm_ridge("mpg ~ wt", MTCARS)}, r"cv_glm\(\) has no method"),
        ({"cost": 5}, "cost must be a function"),
        ({"cost": np.subtract}, "one number"),
        ({"K": 33}, "from 2 to 32"),
        ({"K": 3, "folds": "gear"}, "leave out K"),
        ({"folds": "gear + am"}, "one variable"),
        ({"folds": np.ones(32)}, "two folds"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(r.RlinregError, match=message):
        r.cv_glm(**{"data": MTCARS, "glmfit": r.lm("mpg ~ wt", MTCARS)} | options)


@pytest.mark.parametrize("formula", ["mpg ~ wt + I(2 * wt)", "I(2 * wt) ~ wt + hp", "mpg ~ 0"])
def test_the_table_may_be_in_another_order(formula):
    fit = r.lm(formula, MTCARS)
    assert_allclose(r.cv_glm(MTCARS[::-1], fit).delta, r.cv_glm(MTCARS, fit).delta, atol=1e-12)
