from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from r_answers import assert_same, dataset, read_answers

import rlinreg as r

MTCARS = r.data("mtcars")
BOTH = pytest.mark.parametrize("method", [r.pcr, r.plsr])


def correlated(rows, width, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, width + 1)) + random.normal(size=(rows, 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(width))])


def by_definition(method, training, new, count):
    """Least squares on the leading singular vectors, or on the Krylov space of X'y."""
    x, y = training.drop(columns="y"), (training.y - training.y.mean()).to_numpy()
    deviations = x.std().replace(0, np.inf)
    z, new_z = (((each[x.columns] - x.mean()) / deviations).to_numpy() for each in (x, new))
    basis = np.linalg.svd(z, full_matrices=False)[2][:count].T
    if method is r.plsr:
        basis = (z.T @ y)[:, None]
        for _ in range(count - 1):
            basis = np.linalg.qr(np.column_stack([basis, z.T @ (z @ basis[:, -1])]))[0]
    return training.y.mean() + new_z @ basis @ np.linalg.lstsq(z @ basis, y)[0]


def held_out_error(method, table, labels, count):
    parts = ((table[labels != each], table[labels == each]) for each in set(labels))
    misses = [new.y - by_definition(method, training, new, count) for training, new in parts]
    return np.mean(np.concatenate(misses) ** 2)


@pytest.mark.parametrize("case", read_answers(Path(__file__).with_name("answers.jsonl")))
def test_it_agrees_with_pls(case):
    options = {name.replace(".", "_"): value for name, value in dict(case["options"]).items()}
    table = dataset(case["data"])
    fit = getattr(r, case["method"])(case["formula"], data=table, **options)
    new = table.dropna().iloc[2:12]
    assert_same(r.summary(fit), case["summary"])
    assert_same(r.RMSEP(fit), case["RMSEP"])
    assert_same(r.MSEP(fit, "all", new).val, case["MSEP"])
    assert_allclose(r.validationplot(fit, "R2", newdata=new).lines[0].get_ydata(), case["R2"])
    assert_same(r.coef(fit, [1, 2], intercept=True), case["coef"])
    assert_same(r.predict(fit, new), case["predict"])
    assert_same(r.predict(fit, new, type="scores").abs(), case["scores"], 1e-6)
    assert_same(fit.loadings.abs(), case["loadings"], 1e-6)


@BOTH
@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(12, 40), st.sampled_from([4, 9, 60]), st.integers(1, 4))
def test_each_fold_learns_its_own_scaling(method, seed, rows, width, count):
    labels = np.arange(rows) % 3
    # One column varies only in the first fold, so one training set finds it constant.
    table = correlated(rows, width, seed).assign(rare=np.arange(rows) == 0).astype(float)
    fit = method("y ~ .", count, table, scale=True, validation="CV", folds=labels)
    assert_allclose(r.predict(fit, ncomp=count), by_definition(method, table, table, count))
    assert_allclose(r.MSEP(fit).val.iloc[0, -1], held_out_error(method, table, labels, count))


@BOTH
@pytest.mark.parametrize("scale", [False, True])
def test_components_past_the_rank_add_nothing(method, scale):
    formula = "mpg ~ wt + hp + I(wt - hp) + I(0 * wt + 0.1) + offset(qsec)"
    fit = method(formula, MTCARS, scale=scale, validation="LOO")
    ordinary = r.lm(formula, MTCARS)
    for count in (2, 3, 4):
        assert_allclose(r.predict(fit, ncomp=count), r.fitted(ordinary))
    left_out = r.resid(ordinary) / (1 - r.hatvalues(ordinary))
    assert_allclose(fit.validation.PRESS[1:], np.sum(left_out**2))


@BOTH
def test_dask_and_large_data_give_the_plain_answer(method):
    table = correlated(9000, 5).assign(same=3.0, late=np.arange(9000) // 8000 * 1.0)
    table.loc[3, "x1"], table["x2"] = 500.0, table.x2 + 1e6
    lazy = dd.from_pandas(table, npartitions=4)
    fit = method("y ~ .", 3, table, scale=True, validation="CV", segments=3)
    twin = r.update(fit, data=lazy)
    assert_frame_equal(r.MSEP(twin, "all", lazy).val, r.MSEP(fit, "all", table).val)
    assert_frame_equal(twin.scores.compute(), fit.scores)
    in_runs = r.MSEP(r.update(twin, segment_type="consecutive")).val.iloc[0, -1]
    assert_allclose(in_runs, held_out_error(method, table, np.arange(9000) // 3000, 3))


def test_folds_are_the_same_unless_they_are_changed():
    def press(**options):
        return r.plsr("mpg ~ .", 3, MTCARS, validation="CV", **options).validation.PRESS

    assert (press() == press()).all()
    assert (press(seed=1) != press()).all()
    listed = [np.flatnonzero(MTCARS.gear == gear) for gear in (3, 4, 5)]
    assert_allclose(press(segments=listed), press(folds="gear"))


def test_new_data_may_be_the_columns_of_the_design():
    table = dataset("mixed")
    fit = r.pcr("y ~ a + log(x) + z", data=table, scale=True)
    x = r.model_matrix(fit).iloc[:, 1:]
    assert_frame_equal(r.predict(fit, x.iloc[:, ::-1]), r.predict(fit, table))
    assert_allclose(r.predict(fit, x.to_numpy(), 2), r.predict(fit, table, 2))
    assert_allclose(r.predict(fit, x, type="scores"), fit.scores, atol=1e-12)
    with pytest.raises(r.DataError, match="the design has 4"):
        r.predict(fit, x.to_numpy()[:, 1:])


def test_the_count_yields_to_the_smallest_training_fold():
    with pytest.warns(r.RlinregWarning, match="allows 4 components"):
        assert r.pcr("y ~ .", 8, correlated(10, 20), validation="CV", segments=2).ncomp == 4


def test_the_plots_draw_the_numbers():
    fit = r.pcr("mpg ~ .", 4, MTCARS, scale=True, validation="CV")
    lines = r.validationplot(fit, val_type="MSEP", type="b", lwd=2).lines
    assert_allclose([line.get_ydata() for line in lines], r.MSEP(fit).val)
    assert_allclose(r.coefplot(fit, [2, 3]).lines[1].get_ydata(), r.coef(fit, 3))
    dots = r.plot(fit, ncomp=2, which="train", line=True, asp=1).lines[0]
    assert_allclose(dots.get_ydata(), r.predict(fit, ncomp=2))
    assert r.plot(r.RMSEP(fit), legendpos="topright").get_legend()
    assert r.plot(r.RMSEP(fit), main="$x_$").get_title() == "$x_$"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ncomp": 3}, "from 1 to 2"),
        ({"scale": [1, 2, 3]}, "each of 2 columns"),
        ({"scale": [1, 0]}, "positive"),
        ({"folds": "gear"}, 'need validation="CV"'),
        ({"validation": "CV", "segments": 40}, "only 32 rows"),
        ({"validation": "CV", "segments": [[1, 2], [3]]}, "positions from 0"),
        ({"validation": "CV", "segments": [[0, 1], [2]]}, "lists 3 rows, but 32"),
        ({"validation": "CV", "segments": MTCARS.gear}, "folds="),
        ({"validation": "CV", "folds": "gear", "seed": 1}, "Leave it out"),
        ({"weights": "cyl"}, "unexpected keyword"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(r.RlinregError, match=message):
        r.pcr("mpg ~ wt + hp", data=MTCARS, **options)


def test_an_estimate_says_what_it_needs():
    fit = r.pcr("mpg ~ wt + hp", data=MTCARS)
    for estimate, needs in (("CV", "validation="), ("test", "newdata")):
        with pytest.raises(r.RlinregError, match=needs):
            r.RMSEP(fit, estimate)


@BOTH
def test_a_validated_fit_plots_its_held_out_predictions(method):
    fit = method(
        "mpg ~ wt + hp + disp + offset(qsec)", MTCARS, scale=True, validation="CV", folds="gear"
    )
    drawn, is_out = r.plot(fit, ncomp=2).lines[0].get_ydata(), MTCARS["gear"] == 4
    without = r.update(fit, data=MTCARS[~is_out])
    assert_allclose(drawn[is_out], r.predict(without, MTCARS[is_out], ncomp=2))
    assert np.square(drawn - MTCARS["mpg"]).sum() == pytest.approx(fit.validation.PRESS[1])


@pytest.mark.parametrize("function", [r.pcr, r.plsr])
def test_a_departure_from_r_has_a_note(mtcars, function):
    aliased = function("mpg ~ wt + hp + I(wt + hp)", data=mtcars)
    assert "Note: Components past the rank, 2," in str(r.summary(aliased))
    assert "Note:" in str(r.RMSEP(aliased))
    assert "Note:" not in str(r.RMSEP(aliased, ncomp=2))
    assert "Note: The offset" in str(r.summary(function("mpg ~ wt + offset(am)", data=mtcars)))


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_a_fit_with_scales_by_name_loads(kind, tmp_path):
    fit = r.pcr("mpg ~ wt + hp", data=MTCARS, scale=kind({"hp": 50, "wt": 2}))
    r.save(fit, tmp_path / "fit.json")
    assert r.load(tmp_path / "fit.json").scale.to_dict() == {"wt": 2, "hp": 50}
