import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from r_answers import dataset

import rlinreg as r
from rlinreg import RlinregError, RlinregWarning, coef, cv_glmnet, glmnet, predict

CARS = r.data("mtcars")
X, Y = CARS.drop(columns="mpg"), CARS["mpg"]
MIXED = dataset("mixed")
FORMULA = "y ~ a * x + b + poly(z, 2)"


def test_a_formula_is_the_fit_of_its_design_and_predicts_new_rows():
    design = r.model_matrix(r.lm(FORMULA, MIXED)).iloc[:, 1:]
    by_formula, by_matrix = glmnet(FORMULA, MIXED), glmnet(design, MIXED["y"])
    pd.testing.assert_frame_equal(coef(by_formula), coef(by_matrix))
    pd.testing.assert_series_equal(
        predict(by_formula, MIXED.head(3), s=0.1), predict(by_matrix, design.iloc[:3, ::-1], s=0.1)
    )
    assert_allclose(coef(glmnet(FORMULA, MIXED, lambda_=0)), coef(r.lm(FORMULA, MIXED)))


def test_a_formula_may_leave_out_the_intercept():
    assert_allclose(coef(glmnet("mpg ~ 0 + .", CARS)), coef(glmnet(X, Y, intercept=False)))


@pytest.mark.parametrize(("family", "response"), [("binomial", "l"), ("poisson", "k")])
def test_no_penalty_is_the_glm(family, response):
    formula = f"{response} ~ a + x + offset(z / 10)"
    fit, plain = glmnet(formula, MIXED, family, lambda_=0), r.glm(formula, family, MIXED)
    assert_allclose(coef(fit), coef(plain), atol=1e-6)
    assert_allclose(predict(fit, MIXED, type="response"), r.fitted(plain), rtol=1e-6)


@pytest.mark.parametrize(
    "y",
    [
        CARS["am"] == 1,
        CARS["am"] * 2 - 1,
        CARS["am"].map({0: "auto", 1: "manual"}),
        pd.Categorical(CARS["am"] + 3),
        pd.Categorical(CARS["am"].map({0: "z", 1: "a"}), ["spare", "z", "a"]),
    ],
)
def test_any_two_classes_are_predicted_as_they_were_given(y):
    x, y = CARS[["wt", "hp"]], pd.Series(y, CARS.index)
    fit, plain = glmnet(x, y, "binomial"), glmnet(x, CARS["am"], "binomial")
    assert_allclose(coef(fit), coef(plain))
    right = predict(plain, x, s=0.05, type="class") == CARS["am"]
    assert (predict(fit, x, s=0.05, type="class") == y.astype(object)).equals(right)
    assert right.mean() > 0.9


def test_counts_have_their_successes_second_in_a_matrix_and_first_in_a_formula():
    by_matrix = glmnet(CARS[["wt", "hp"]], CARS[["gear", "carb"]], "binomial")
    assert_allclose(coef(by_matrix), coef(glmnet("cbind(carb, gear) ~ wt + hp", CARS, "binomial")))


def test_an_offset_given_as_an_array_needs_a_new_one():
    fit, new = glmnet(X, Y, offset=CARS["wt"], lambda_=1), X.head(3)
    assert_allclose(predict(fit, new, newoffset=new["wt"]), r.fitted(fit).head(3))
    with pytest.raises(RlinregError, match="Pass newoffset"):
        predict(fit, new)
    with pytest.raises(RlinregError, match="other row labels"):
        predict(fit, new, newoffset=new["wt"][::-1])


def test_beyond_the_path_there_is_a_warning_and_an_exact_answer():
    fit = glmnet(X, Y, lambda_=[2, 1])
    with pytest.warns(RlinregWarning, match="beyond the path"):
        assert_allclose(coef(fit, s=0), coef(fit)["s1"])
    assert_allclose(coef(fit, s=0, exact=True, x=X, y=Y), coef(r.lm("mpg ~ .", CARS)))
    with pytest.raises(RlinregError, match="not the fit's own"):
        coef(fit, s=0, exact=True, x=X, y=Y + 1)


def test_separation_without_a_penalty_is_reported():
    with pytest.warns(RlinregWarning, match="separate"):
        fit = glmnet("I(wt > 3) ~ wt + hp", CARS, "binomial", lambda_=0)
    assert "Note: Some coefficients are infinite" in repr(fit)


def test_penalty_factors_go_by_name():
    by_name = glmnet(X, Y, penalty_factor={"wt": np.inf, "cyl": 0})
    factors = pd.Series(1.0, X.columns).mask(X.columns == "wt", np.inf).mask(X.columns == "cyl", 0)
    for given in (factors.to_numpy(), factors[::-1]):
        assert_allclose(coef(glmnet(X, Y, penalty_factor=given)), coef(by_name))
    assert list(predict(by_name, type="nonzero", s=100)) == ["cyl"]


@pytest.mark.parametrize(("family", "response"), [("gaussian", "y"), ("poisson", "k")])
def test_each_fold_is_scored_by_a_fit_that_never_saw_it(family, response):
    table = MIXED.assign(fold=np.arange(120) % 4, x=MIXED["x"].mask(MIXED.index == 1, 500))
    formula, grid = f"{response} ~ x + z + a", [0.5, 0.1]
    cv = cv_glmnet(
        formula, table, lambda_=grid, foldid="fold", family=family, type_measure="mse", keep=True
    )
    links = pd.concat(
        predict(glmnet(formula, table.drop(held.index), family, lambda_=grid), held)
        for _, held in table.groupby("fold")
    ).loc[table.index]
    assert_allclose(cv.fit_preval, links, rtol=1e-6)
    assert_allclose(cv.foldid, table["fold"] + 1)
    means = np.exp(links) if family == "poisson" else links
    assert_allclose(cv.cvm, (means.sub(table[response], axis=0) ** 2).mean(), rtol=1e-5)


def test_folds_are_the_same_until_the_seed_changes():
    first, again, other = (cv_glmnet(X, Y, nlambda=8, seed=seed).cvm for seed in (None, None, 1))
    assert (first == again).all()
    assert not np.allclose(first, other)


@pytest.mark.parametrize(
    "options", [{}, {"foldid": "k", "type_measure": "mae"}, {"grouped": False, "alpha": 0.5}]
)
def test_dask_agrees_with_memory(options):
    rng = np.random.default_rng(0)
    table = MIXED.sample(30_000, replace=True, random_state=0).sort_values("a", ignore_index=True)
    table = table.assign(y=table["y"] + rng.normal(size=len(table)), same=0.1, far=1e9 + table["z"])
    formula, tables = "y ~ a * x + gap + same + far", (table, dd.from_pandas(table, npartitions=4))
    plain, lazy = (cv_glmnet(formula, each, weights="w", nlambda=9, **options) for each in tables)
    assert_allclose([lazy.cvm, lazy.cvsd], [plain.cvm, plain.cvsd], rtol=1e-6)
    assert_allclose(coef(lazy.glmnet_fit), coef(plain.glmnet_fit), rtol=1e-6)
    assert not lazy.glmnet_fit.beta.loc["same"].any()
    assert_allclose(predict(lazy, tables[1]).compute(), predict(plain, table), rtol=1e-6)


def test_rows_of_no_weight_count_for_nothing():
    options = {"weights": "w", "foldid": "k", "family": "binomial", "nlambda": 8}
    with_zeros, without = (
        cv_glmnet("l ~ y + z", t, **options) for t in (MIXED, MIXED.query("w>0"))
    )
    assert_allclose([with_zeros.cvm, with_zeros.cvsd], [without.cvm, without.cvsd])


def test_missing_rows_are_noted_and_may_be_padded():
    fit = glmnet("y ~ x + gap", MIXED, na_action="exclude")
    assert "missing values in 12 rows" in repr(fit)
    assert predict(fit, s=0.1).isna().equals(MIXED["gap"].isna())


def test_a_pickled_binomial_updates():
    cv = pickle.loads(pickle.dumps(cv_glmnet("factor(l) ~ y + z", MIXED, family="binomial")))
    assert_allclose(
        coef(r.update(cv.glmnet_fit, "y ~ z", family="poisson")),
        coef(glmnet("y ~ z", MIXED, "poisson")),
    )


def test_plots_show_the_paths_and_the_choices():
    cv = cv_glmnet(X, Y)
    ax = r.plot(cv.glmnet_fit, label=True)
    assert {text.get_text() for text in ax.texts} == set(X.columns)
    assert_allclose(ax.lines[1].get_xydata().T, [-np.log(cv.lambda_), coef(cv.glmnet_fit).iloc[1]])
    marks = [line.get_xdata()[0] for line in r.plot(cv, sign_lambda=1).lines[-2:]]
    assert_allclose(np.exp(marks), [cv.lambda_min, cv.lambda_1se])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 2}, "alpha must be"),
        ({"family": "cox"}, "family must be one of"),
        ({"family": "binomial"}, "needs two classes"),
        ({"type_measure": "auc"}, "type_measure must be one of"),
        ({"penalty_factor": [1, 2]}, "one for each of the 10"),
        ({"penalty_factor": [0] * 10}, "Every penalty_factor is 0"),
        ({"penalty_factor": [np.inf] * 10}, "constant or excluded"),
        ({"penalty_factor": {"wgt": 0}}, "Did you mean 'wt'"),
        ({"nfolds": 33}, "only 32 rows"),
        ({"foldid": [1, 2] * 16, "seed": 1}, "leave it out"),
        ({"family": "poisson", "offset": [1000] * 32}, "too far for a logarithm"),
        ({"lambda_": CARS["am"] == 1}, "not True and False"),
        ({"lambda_": [0.5, True]}, "not True and False"),
        ({"lambda_": np.ma.masked_equal([1, 99], 99)}, "none missing"),
        ({"relax": True}, "unexpected keyword"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(RlinregError, match=message):
        cv_glmnet(X, Y, **options)


def test_predicted_classes_have_the_type_of_the_response():
    x, manual = CARS[["wt", "hp"]], CARS["am"] == 1
    logical = predict(glmnet(x, manual, "binomial"), x, s=0.05, type="class")
    numbers = predict(glmnet(x, manual * 1, "binomial"), x.to_numpy(), s=0.05, type="class")
    assert (logical.dtype.kind, numbers.dtype.kind) == ("b", "i")
    assert (~logical).tolist() == (numbers == 0).tolist()


def test_plots_take_labels_and_a_style():
    cv = cv_glmnet(X, Y, nlambda=5)
    ax = r.plot(cv.glmnet_fit, lwd=3, ylab="$b_$")
    ax.figure.canvas.draw()
    assert (ax.lines[1].get_linewidth(), ax.get_ylabel()) == (3, "$b_$")
    assert r.plot(cv, xlab="Penalty").get_xlabel() == "Penalty"


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_row_of_no_weight_may_hold_anything(family):
    table = CARS[["am", "wt", "hp"]].assign(w=1, o=CARS["drat"] / 9, f=np.arange(32) % 4)
    odd = pd.DataFrame([{"am": -99, "wt": 1e30, "hp": -9999, "w": 0, "o": 9999, "f": 0}])
    padded, plain = (
        cv_glmnet("am ~ wt + hp", each, "w", "o", foldid="f", family=family, nlambda=9)
        for each in (pd.concat([odd, table]), table)
    )
    assert_allclose(coef(padded.glmnet_fit), coef(plain.glmnet_fit), atol=1e-9)
    assert_allclose([padded.cvm, padded.cvsd], [plain.cvm, plain.cvsd])


def test_held_out_deviance_and_probabilities_are_not_clipped():
    x, y = CARS[["wt", "hp"]].copy(), CARS["am"].to_numpy()
    options = {"family": "binomial", "foldid": np.arange(32) % 4, "lambda_": [0.1, 0.05]}
    assert "Note:" not in repr(cv_glmnet(x, y, **options))
    far = glmnet(x, y, "binomial", lambda_=0.05)
    links, means = (predict(far, [[99, 0]], type=each) for each in ("link", "response"))
    assert_allclose(np.log(means), links)
    x.iloc[0, 0] = 99
    cv = cv_glmnet(x, y, keep=True, **options)
    losses = 2 * np.logaddexp(0, (1 - 2 * y[:, None]) * cv.fit_preval.to_numpy())
    assert_allclose(cv.cvm, losses.mean(axis=0))
    assert "Note: R clips" in repr(cv)


def test_a_held_out_mean_that_overflows_is_an_infinite_score():
    x = CARS[["wt", "hp"]].copy()
    x.iloc[0, 1] = 1e7
    cv = cv_glmnet(x, CARS["carb"], family="poisson", lambda_=[9, 0.1], foldid=np.arange(32) % 4)
    assert np.isinf(cv.cvm).tolist() == [False, True]
    assert cv.lambda_min == cv.lambda_1se == 9
    assert "Inf" not in repr(cv)
    r.plot(cv).figure.canvas.draw()


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize(
    ("folds", "grouped", "differs"),
    [(5, True, False), (5, False, True), (9, True, True), (4, True, True)],
)
def test_a_note_says_when_r_counts_rows_of_no_weight(family, folds, grouped, differs):
    """Nine folds have under three rows each, and one of four has no weight at all."""
    options = {"family": family, "foldid": np.arange(32) % folds, "grouped": grouped, "nlambda": 5}
    assert ("Note: R counts" in repr(cv_glmnet(X, Y, [1, 0, 1, 1] * 8, **options))) == differs
    assert "Note:" not in repr(cv_glmnet(X, Y, **options))


def test_a_note_says_when_r_has_other_lambdas():
    ridge = {"alpha": 0, "penalty_factor": {"wt": 0}, "nlambda": 3}
    assert "Note: The lambdas start" in repr(glmnet(X, Y, "poisson", **ridge))
    assert "Note:" not in repr(glmnet(X, Y, "poisson", lambda_=1, **ridge))
    assert "Note:" not in repr(glmnet(X, Y, **ridge))
    few = np.arange(32) < 9
    assert "lambda_min_ratio=1e-4" in repr(glmnet(X, Y, weights=few * 1))
    assert "Note:" not in repr(glmnet(X[few], Y[few]))


@pytest.mark.parametrize(
    ("family", "response", "alpha", "length", "slope", "deviance", "mse"),
    [
        (r.gaussian, "mpg", 1, 58, -3.327723, 9.23961, 9.23961),
        (r.binomial, "am", 1, 100, -2.501623, 0.5259912, 0.07161762),
        (r.poisson, "carb", 1, 56, 0.002752825, 0.5012812, 1.56864),
        (r.gaussian(), "mpg", 0, 100, -0.006070198, 36.12611, 36.12611),
        (r.binomial(), "am", 0, 100, -0.006052298, 1.38061, 0.2484094),
        (r.poisson(), "carb", 0, 100, 0.003355532, 0.8534795, 2.5503),
    ],
)
def test_a_family_object_has_rs_conventions(family, response, alpha, length, slope, deviance, mse):
    formula, folds = f"{response} ~ wt + hp + qsec", np.arange(32) % 4
    cv = cv_glmnet(formula, CARS, family=family, alpha=alpha, foldid=folds, parallel=True)
    assert (len(cv.lambda_), cv.name) == (length, "GLM Deviance")
    assert_allclose([cv.glmnet_fit.beta.iloc[0, 19], cv.cvm[19]], [slope, deviance], rtol=1e-4)
    assert_allclose(r.update(cv, type_measure="mse").cvm[19], mse, rtol=1e-3)


def test_a_fit_of_a_family_object_loads(tmp_path):
    fit = glmnet("am ~ wt + hp", CARS, r.binomial)
    r.save(fit, tmp_path / "fit.json")
    classes = predict(r.load(tmp_path / "fit.json"), CARS, s=0.05, type="class")
    assert classes.equals(predict(fit, CARS, s=0.05, type="class"))


@pytest.mark.parametrize("family", [r.binomial("probit"), r.Gamma, r.quasipoisson(), len, 3])
def test_other_families_and_links_are_refused(family):
    with pytest.raises(RlinregError, match=r"family must be.*gaussian"):
        glmnet("am ~ wt + hp", CARS, family)


@pytest.mark.parametrize("fitter", [glmnet, cv_glmnet])
def test_the_printout_says_which_label_is_success(fitter):
    cars = CARS.assign(box=np.where(CARS["am"], "manual", "automatic"))
    fit = fitter("box ~ mpg + drat", cars, family="binomial")
    assert "Note: Success is 'manual', and failure is 'automatic'." in str(fit)
    for response in ("am", "I(am > 0)"):
        assert "Success" not in str(fitter(f"{response} ~ mpg + drat", cars, family="binomial"))
