"""new_levels="average" is the mean of the predictions at the fitted levels, by their rows."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from saving.cases import NEW as SAMPLE_ROWS

import rlinreg as r
from rlinreg.saving.files import encoded

RANDOM = np.random.default_rng(0)
OLD = pd.DataFrame(
    {name: RANDOM.normal(size=240) for name in ("x", "z")}
    | {
        "g": RANDOM.choice(["a", "b", "c"], 240, p=[0.5, 0.3, 0.2]),
        "f": pd.Categorical(RANDOM.choice(["u", "v"], 240, p=[0.7, 0.3]), ["v", "none", "u"]),
        "w": RANDOM.integers(0, 4, 240),
        "id": np.repeat(np.arange(24), 10),
        "t": np.tile(np.arange(10), 24),
    }
).assign(y=lambda d: d.x * (1 + (d.g == "b")) + 2 * (d.g == "c") + RANDOM.normal(size=240))
NEW = OLD.head(6).astype({"f": object}).assign(g=["a", "new", "c", "other", "new", "b"])
STRAYS = ~NEW.g.isin(OLD.g)
SHARES = OLD.g.value_counts(normalize=True)

pytestmark = pytest.mark.filterwarnings("ignore:The prediction takes the mean effect")


def mean_over_levels(compute, new=NEW, shares=SHARES):
    return sum(share * compute(new.assign(g=new.g.mask(STRAYS, g))) for g, share in shares.items())


def check(fit, shares=SHARES, **options):
    expected = mean_over_levels(lambda new: r.predict(fit, new, **options), shares=shares)
    assert_allclose(r.predict(fit, NEW, new_levels="average", **options), expected, atol=1e-10)


@pytest.mark.parametrize(
    "right",
    [
        *("g", "0 + g", "x * g * f", "f + poly(x, 2):g + I(z > 0) * g", "ordered(g) * x"),
        *("relevel(g, 'b')", "C(g, helmert) * f", "C(g, sum, 1)", "factor(g, exclude=NULL)"),
        *("factor(g, labels=c('A', 'B', 'C')) + offset(z)", "g / x"),
    ],
)
def test_with_errors_and_intervals(right):
    check(fit := r.lm(f"y ~ {right}", OLD))
    check(fit, type="terms")
    rows = mean_over_levels(lambda new: r.model_matrix(fit, new)).to_numpy()
    variances = np.einsum("ij,jk,ik->i", rows, r.vcov(fit), rows)
    found = r.predict(fit, NEW, new_levels="average", se_fit=True, interval="prediction")
    assert_allclose(found.se_fit**2, variances)
    between = mean_over_levels(lambda new: (r.predict(fit, new) - found.fit["fit"]) ** 2)
    spread = np.sqrt(variances + between + r.sigma(fit) ** 2)
    assert_allclose(found.fit["upr"] - found.fit["fit"], r.qt(0.975, fit.df_residual) * spread)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: r.lm("cbind(y, z) ~ x * g", OLD), {}),
        (lambda: r.linreg("y ~ x + g", OLD, ridge=1), {}),
        (lambda: r.lm_ridge("y ~ x + g", OLD, [0, 1]), {}),
        (lambda: r.glm("y > 0 ~ x + g", "binomial", OLD), {}),
        (lambda: r.glmnet("y ~ x + g", OLD), {"s": 0.01}),
        (lambda: r.pcr("y ~ x + g", data=OLD), {"ncomp": 2}),
        (lambda: r.regsubsets("y ~ x + g", OLD), {"id": 2}),
        (lambda: r.ivreg("y ~ x + g | I(x + z) + g", data=OLD), {}),
        (lambda: r.plm("y ~ x + g", OLD, index=["id", "t"]), {}),
        (lambda: r.rlm("y ~ x + g", OLD), {}),
        (lambda: r.gls("y ~ x + g", OLD), {}),
        (lambda: r.lmer("I(y + id) ~ x + g + (1 | id)", OLD), {}),
    ],
)
def test_every_model_and_its_file(make, options, tmp_path):
    check(fit := make(), **options)
    r.save(fit, tmp_path / "fit.json")
    check(r.load(tmp_path / "fit.json"), **options)


def test_a_new_group_or_individual_is_an_average_one():
    new, mixed = OLD.head(2).assign(id=99), r.lmer("I(y + id) ~ x + (1 | id)", OLD)
    assert_allclose(mixed.predict(new, new_levels="average"), mixed.predict(new, re_form="~0"))
    panel = r.plm("y ~ x", OLD, index=["id", "t"])
    assert_allclose(panel.predict(new, new_levels="average"), panel.predict(new, na_fill=True))


def test_weights_count_as_rows():
    check(r.lm("y ~ x * g", OLD, weights="w"), OLD.groupby("g").w.sum() / OLD.w.sum())


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.sampled_from(["g", "x"]))
def test_on_dask_whose_partitions_lack_levels(partitions, order):
    source = dd.from_pandas(OLD.sort_values(order, ignore_index=True), partitions)
    check(fit := r.lm("y ~ x * g", source))
    lazy = fit.predict(dd.from_pandas(NEW, 3), new_levels="average", interval="prediction")
    assert_allclose(lazy.compute(), fit.predict(NEW, new_levels="average", interval="prediction"))


def test_only_fitted_rows_count_and_two_factors_are_each_averaged():
    fit, kept = r.lm("y ~ g * f", OLD, subset="z > 0"), OLD[OLD.z > 0]
    cells = kept.groupby(["g", "f"], observed=True).y.mean().unstack()
    g, f = (kept[name].value_counts(normalize=True) for name in "gf")
    found = fit.predict({"g": ["?"], "f": ["none"]}, new_levels="average")
    assert_allclose(found, g[cells.index] @ cells.to_numpy() @ f[list(cells)].to_numpy())


def test_what_has_no_mean_effect_is_nan():
    new = pd.DataFrame({"g": ["new", "new", None, "a"], "f": ["u", None, "u", "new"]})
    with pytest.warns(r.RlinregWarning, match="mean effect for 2 rows and is NaN for 1 row"):
        found = r.lm("y ~ interaction(g, f, drop=TRUE)", OLD).predict(new, new_levels="average")
    assert_allclose(found, [OLD.y.mean(), np.nan, np.nan, OLD.y.mean()])
    with pytest.warns(r.RlinregWarning, match="mean effect for 1 row and is NaN for 1 row"):
        found = r.lm("y ~ g + as.numeric(f)", OLD).predict(new, new_levels="average")
    assert found.isna().tolist() == [False, True, True, True]


def test_a_file_without_the_shares_refuses_this_option_alone():
    fit = r.load(Path(__file__).parents[1] / "saving/samples/version_1/linreg.json")
    assert fit.predict(SAMPLE_ROWS, new_levels="na").notna().all()
    with pytest.raises(r.DataError, match="saved without"):
        fit.predict(SAMPLE_ROWS, new_levels="average")


@pytest.mark.parametrize("shares", [[0.5, 0.5], [2, -1, 0], [0.1, 0.1, 0.1], "all"])
def test_the_shares_lie_beside_a_content_of_version_1_and_are_checked(shares, tmp_path):
    r.save(r.lm("y ~ g", OLD), path := tmp_path / "fit.json")
    whole = json.loads(path.read_text())
    assert whole["version"] == 1
    assert_allclose(whole["shares"]["g"], SHARES[["a", "b", "c"]])
    path.write_bytes(encoded(whole["content"], 1, {"g": shares}))
    with pytest.raises(r.FileError, match="damaged"):
        r.load(path)
