import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlinreg import (
    RlinregError,
    RlinregWarning,
    coeftest,
    glm,
    linearHypothesis,
    linreg,
    lm,
    vcovCL,
    vcovHC,
    waldtest,
)

KINDS = ["HC0", "HC1", "HC2", "HC3"]


def panel(rows=90, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["y", "x", "z"])
    table.index = 10 + 3 * table.index
    return table.assign(
        firm=rng.choice(list("abcdefghi"), rows),
        year=rng.integers(2000, 2012, rows),
        w=rng.uniform(0.2, 5, rows),
        gap=table.z.mask(rng.random(rows) < 0.2),
    )


@pytest.mark.parametrize(
    "spell",
    [
        lambda d, used: "firm",
        lambda d, used: "~ factor(firm)",
        lambda d, used: ["firm"],
        lambda d, used: d.firm,
        lambda d, used: d.firm.sample(frac=1, random_state=0),
        lambda d, used: d.firm.tolist(),
        lambda d, used: d[["firm"]],
        lambda d, used: {"firm": d.firm.to_numpy()},
        lambda d, used: pl.DataFrame({"firm": d.firm.tolist()}),
        lambda d, used: pd.Categorical(d.firm, list("abcdefghijklmnop")),
        lambda d, used: d.firm.where(d.gap.notna()),
        lambda d, used: d.firm[d.w > 1].to_numpy(),
        lambda d, used: used.firm.to_numpy(),
        lambda d, used: used.firm[::-1],
    ],
)
@pytest.mark.parametrize("na_action", ["omit", "exclude"])
def test_every_spelling_loses_the_rows_that_the_fit_lost(spell, na_action):
    d = panel()
    used = d[d.w > 1].dropna()
    fit = lm("y ~ x + gap", d, subset="w > 1", na_action=na_action)
    assert_allclose(vcovCL(fit, spell(d, used)), vcovCL(lm("y ~ x + gap", used), "firm"))


def test_clusters_follow_a_subset_that_repeats_rows():
    d, picks = panel(), np.random.default_rng(1).integers(0, 90, 90)
    fit = lm("y ~ x", d, subset=picks)
    names = d.firm.to_numpy()
    for cluster in ("firm", d.firm, "names"):
        assert_allclose(vcovCL(fit, cluster), vcovCL(lm("y ~ x", d.iloc[picks]), "firm"))
    with pytest.raises(RlinregError, match="could follow either"):
        vcovCL(fit, names)


def test_other_tables_and_the_callers_variables():
    d = panel().assign(y=lambda d: d.y + d.year % 2 * (1 + d.x))
    wanted = vcovCL(lm("y ~ x", d), "firm + year")
    assert_allclose(vcovCL(lm("y ~ x", pl.DataFrame(d.to_dict("list"))), "firm + year"), wanted)
    assert_allclose(vcovCL(lm("y ~ x", d), [d.firm, d.year]), wanted)
    assert_allclose(vcovCL(lm("d$y ~ d$x"), "~ d$firm + d$year"), wanted)
    assert_allclose(vcovCL(lm("d$y ~ d$x"), d[["firm", "year"]][::-1]), wanted)
    matrix = np.column_stack([np.ones(90), d.x])
    assert_allclose(vcovCL(linreg(d.y.to_numpy(), matrix), d[["firm", "year"]].to_numpy()), wanted)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cluster", [None, "firm"])
def test_a_row_of_zero_weight_is_as_if_absent(kind, cluster):
    d = panel().assign(w=lambda d: d.w * (d.firm != "a") * (d.z < 1))
    with_zeros, without = (lm("y ~ x", each, weights="w") for each in (d, d[d.w > 0]))
    assert_allclose(vcovCL(with_zeros, cluster, kind), vcovCL(without, cluster, kind))


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(0, 999))
def test_weighted_hc3_is_the_jackknife(seed):
    d = panel(seed=seed)
    fit = lm("y ~ x + z", d, weights="w")
    changes = [lm("y ~ x + z", d[d.firm != f], weights="w").coef - fit.coef for f in set(d.firm)]
    assert_allclose(vcovCL(fit, "firm", "HC3"), np.transpose(changes) @ changes, atol=1e-12)


@pytest.mark.parametrize("kind", ["HC2", "HC3"])
def test_leverage_corrections_hold_for_single_rows_and_for_dummies(kind):
    d = panel()
    fit = lm("y ~ x + z", d, weights="w")
    assert_allclose(vcovCL(fit, np.arange(90), kind), vcovHC(fit, kind))
    centred = d[["y", "x"]] - d.groupby("firm")[["y", "x"]].transform("mean")
    dummies = vcovCL(lm("y ~ x + firm", d), "firm", kind)
    assert_allclose(dummies.x.x, vcovCL(lm("y ~ 0 + x", centred), d.firm, kind).x.x)


@pytest.mark.parametrize("kind", ["HC1", "HC2"])
@pytest.mark.parametrize("cluster", ["firm + year", "interaction(firm, z > mean(z))"])
def test_clusters_span_partitions(kind, cluster):
    d = panel(400).sort_values("w").reset_index(drop=True)
    options = {"subset": "w > mean(w) - 1", "weights": "w * (z < 1)"}
    fits = (lm("y ~ x + gap", each, **options) for each in (d, dd.from_pandas(d, npartitions=7)))
    assert_allclose(*(vcovCL(fit, cluster, kind, fix=True) for fit in fits), atol=1e-12)


def test_large_clusters_with_grouped_columns_and_a_far_origin():
    d = panel(60_000).assign(half=lambda d: d.z > 0)
    fit = lm("y ~ x + firm", d)
    x = np.column_stack([np.ones(len(d)), d.x, pd.get_dummies(d.firm).iloc[:, 1:]]).astype(float)
    sums = pd.DataFrame(x * fit.residuals.to_numpy()[:, None]).groupby(d.year.to_numpy()).sum()
    changes = np.linalg.solve(x.T @ x, sums.T)
    assert_allclose(vcovCL(fit, "year", "HC0", cadjust=False), changes @ changes.T, atol=1e-14)
    halves = np.array([lm("y ~ x + firm", part).coef - fit.coef for _, part in d.groupby("half")])
    assert_allclose(vcovCL(fit, "half", "HC3"), halves.T @ halves, atol=1e-12)
    far = vcovCL(lm("y ~ I(x + 1e6) + firm", d), "year")
    assert_allclose(far.iloc[1, 1], vcovCL(fit, "year").x.x, rtol=1e-6)


def test_a_negative_variance_is_pointed_out_and_can_be_fixed():
    d = pd.DataFrame({"y": [1.0, -1, -1, 1], "a": [1, 1, 2, 2], "b": [1, 2, 1, 2]})
    with pytest.warns(RlinregWarning, match="fix=True"):
        assert vcovCL(lm("y ~ 1", d), "a + b").iloc[0, 0] < 0
    assert vcovCL(lm("y ~ 1", d), "a + b", fix=True).iloc[0, 0] == 0


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ("gap", r"gap is missing in \d+ rows of the fit"),
        ("frim", "Did you mean 'firm'"),
        ("firm:year", r"firm \+ year for the one, and interaction"),
        ("y ~ firm", "plain list"),
        ("~ 1", "names no variable"),
        ("I(year > 0)", "one cluster"),
        ("poly(x, 2)", "is a matrix"),
        ([1, 2, 3], "has 3 values"),
        (pd.Series(range(80)), "does not match"),
        (np.arange(90) + 2**60, "too long"),
        (np.ones((90, 9)), "past the limit"),
        (set(range(90)), "an array with a value"),
        (5, "R text in quotes"),
    ],
)
def test_a_bad_cluster_is_refused(cluster, message):
    with pytest.raises(RlinregError, match=message):
        vcovCL(lm("y ~ x", panel()), cluster)


def test_partitions_refuse_missing_clusters_and_arrays():
    fit = lm("y ~ x", dd.from_pandas(panel(), npartitions=3))
    with pytest.raises(RlinregError, match="gap is missing"):
        vcovCL(fit, "gap")
    with pytest.raises(RlinregError, match="must be R text"):
        vcovCL(fit, panel().firm)


def test_a_pickled_fit_needs_its_clusters_again():
    d = panel()
    fit = lm("y ~ x + gap", d, subset="w > 1")
    twin = pickle.loads(pickle.dumps(fit))
    assert_allclose(vcovCL(twin, d.firm), vcovCL(fit, "firm"))
    with pytest.raises(RlinregError, match="pickled fit keeps only"):
        vcovCL(twin, "firm")


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.sampled_from([1, -1, 0.5, 1e-3, 1e9]), st.sampled_from([0, -2005, 0.25, 1e12]))
def test_only_which_rows_share_a_value_matters(scale, origin):
    d = panel()
    fit = lm("y ~ x", d)
    assert_allclose(vcovCL(fit, origin + scale * d.year), vcovCL(fit, d.year.astype(str)))


@pytest.mark.parametrize("kind", ["HC0", "HC3"])
def test_a_glm_counts_trials_as_it_does_single_outcomes(kind):
    d = panel(300).assign(won=lambda d: 1 * (d.y > 0), lost=lambda d: 1 * (d.y <= 0))
    # The cells of one firm have no trials, so it is no cluster.
    cells = d.groupby(["firm", "year"], as_index=False)[["won", "lost"]].sum()
    cells.loc[cells.firm == "a", ["won", "lost"]] = 0
    exact = {"control": {"epsilon": 1e-14}}
    single = glm("won ~ I(year - 2005)", "binomial", d[d.firm != "a"], **exact)
    for table in (cells, dd.from_pandas(cells, npartitions=4)):
        grouped = glm("cbind(won, lost) ~ I(year - 2005)", "binomial", table, **exact)
        assert_allclose(vcovCL(grouped, "firm", kind), vcovCL(single, "firm", kind), rtol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_three_clusters_test_two_restrictions_and_no_more(seed):
    table = panel(seed=seed).assign(third=np.arange(90) % 3)
    fit = lm("y ~ x + z + w + year", table)
    covariance, two = vcovCL(fit, "third"), ["x", "z"]
    expected = fit.coef[two] @ np.linalg.solve(covariance.loc[two, two], fit.coef[two]) / 2
    assert_allclose(linearHypothesis(fit, two, vcov=covariance)["F"].iloc[1], expected)
    with pytest.raises(RlinregError, match="singular"):
        linearHypothesis(fit, [*two, "w"], vcov=covariance)
    with pytest.raises(RlinregError, match="singular"):
        waldtest(fit, ". ~ year", vcov=covariance)
    unseen = np.linalg.eigh(covariance.iloc[1:4, 1:4])[1][:, 0]
    with pytest.raises(RlinregError, match="singular"):
        linearHypothesis(fit, [0, *unseen, 0], vcov=covariance)


def test_a_variance_that_is_all_rounding_tests_nothing():
    fit = lm("y ~ firm", panel())
    with pytest.raises(RlinregError, match="singular"):
        linearHypothesis(fit, "firmb", vcov=vcovCL(fit, "firm"))


@pytest.mark.parametrize("seed", range(5))
def test_differences_in_differences_with_a_dummy_for_each_cluster(seed):
    firm, year = np.divmod(np.arange(120), 6)
    table = panel(120, seed).assign(firm=firm, year=year, did=1.0 * (firm > 12) * (year > 2))
    fit = lm("y ~ did + factor(firm) + factor(year)", table)
    assert (coeftest(fit, vcov=vcovCL, cluster="firm")["Std. Error"] >= 0).all()


def test_a_negative_variance_leaves_the_other_tests():
    fit = lm("y ~ x + z", panel())
    valid = vcovHC(fit)
    broken = valid.copy()
    broken.loc["z", "z"] *= -1
    with pytest.warns(RlinregWarning, match="negative variance for 'z'"):
        tests, of_x = coeftest(fit, broken), linearHypothesis(fit, "x", vcov=broken)
    assert tests["Std. Error"].isna().tolist() == [False, False, True]
    assert_allclose(tests.iloc[:2], coeftest(fit, valid).iloc[:2])
    assert_allclose(of_x, linearHypothesis(fit, "x", vcov=valid))


def test_weighted_hc2_is_unbiased_when_the_weights_are_right():
    # The matrix is quadratic in the errors, so its mean is its sum over one error at a time.
    table = panel(30)
    fits = [lm("y ~ x", table.assign(y=y), weights="w") for y in np.diag(table.w**-0.5)]
    design = np.column_stack([np.ones(30), table.x])
    truth = np.linalg.inv(design.T * table.w.to_numpy() @ design)
    assert_allclose(sum(vcovCL(fit, "firm", "HC2") for fit in fits), truth)
