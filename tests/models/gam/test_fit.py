"""The optimum, on awkward data, and what a user meets around it."""

import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import rlinreg as r
from rlinreg.models.gam import bases, penalised, search
from rlinreg.models.gam.significance import _fractional_tail


def simulated(rows=120, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.uniform(size=(2, rows))
    columns = {"x": x, "z": z, "ties": (12 * x).round(), "few": (3 * x).round()}
    table = pd.DataFrame(columns | {"g": np.resize(["a", "b"], rows)})
    table["y"] = np.sin(5 * x) + z + random.normal(0, 0.3, rows)
    return table.assign(n=random.poisson(np.exp(1 + np.sin(5 * x) + z)))


TABLE = simulated()


def roughness(fit, name, span):
    """The integral of the squared second derivative, by differences of predictions."""
    grid = np.linspace(TABLE[name].min(), TABLE[name].max(), 2001)
    new = TABLE.iloc[[0] * len(grid)].assign(**{name: grid})
    bends = np.diff(fit.predict(new, type="lpmatrix").to_numpy()[:, span], 2, axis=0)
    values, vectors = np.linalg.eigh(bends.T @ bends)
    penalty = np.zeros((len(fit.coef),) * 2)
    penalty[span, span] = vectors[:, 1:] * values[1:] / values[1] @ vectors[:, 1:].T
    return penalty, len(values) - 1


@pytest.mark.parametrize("method", ["GCV.Cp", "REML"])
@pytest.mark.parametrize(
    ("response", "name", "options"),
    [("y", "x", "bs = 'cr'"), ("y", "ties", "k = 9"), ("y", "few", "k = 4"), ("n", "x", "k = 6")],
)
def test_the_fit_is_the_optimum_of_the_plain_criterion(response, name, options, method):
    is_count = response == "n"
    formula = f"{response} ~ s({name}, {options}) + s(z, k = 5)"
    fit = r.gam(formula, r.poisson if is_count else r.gaussian, TABLE, method=method)
    x, y, n = r.model_matrix(fit).to_numpy(), TABLE[response].to_numpy(), len(TABLE)
    (first, one), (second, two) = map(roughness, [fit] * 2, [name, "z"], fit.spans)

    def solved(logs):
        penalty, mu = np.exp(logs[0]) * first + np.exp(logs[1]) * second, y + 0.5
        for _ in range(8 if is_count else 1):
            weights, target = (mu, np.log(mu) + y / mu - 1) if is_count else (np.ones(n), y)
            information = x.T * weights @ x
            beta = np.linalg.solve(information + penalty, x.T @ (weights * target))
            mu = np.exp(x @ beta) if is_count else x @ beta
        deviance = -2 * stats.poisson.logpmf(y, mu).sum() if is_count else np.sum((y - mu) ** 2)
        edf = np.trace(np.linalg.solve(information + penalty, information))
        if method == "GCV.Cp":
            return deviance + 2 * edf if is_count else n * np.log(deviance / (n - edf) ** 2), mu
        total = deviance + beta @ penalty @ beta
        volumes = np.linalg.slogdet(information + penalty)[1] - np.dot([one, two], logs)
        return (total if is_count else (n - 3) * np.log(total)) + volumes, mu

    ranges = [(-12, 14)] * 2
    start = optimize.brute(lambda logs: solved(logs)[0], ranges, Ns=9, finish=None)
    best = optimize.minimize(lambda logs: solved(logs)[0], start, method="Powell", bounds=ranges)
    assert_allclose(r.fitted(fit), solved(best.x)[1], 2e-3, 2e-3)


@pytest.mark.parametrize("method", ["GCV.Cp", "REML"])
@pytest.mark.parametrize("term", ["s(x)", "s(x, bs = 'cr')", "te(x, z)", "s(x, by = z)"])
def test_units_origin_and_order_change_nothing(term, method):
    fit = r.gam(f"y ~ {term}", data=TABLE, method=method)
    for unit in 1e-9, 1e9:
        other = TABLE.assign(x=(TABLE.x + 1000) * unit, y=TABLE.y / unit, z=TABLE.z * unit)[::-1]
        moved = r.update(fit, data=other)
        assert_allclose(r.fitted(moved)[::-1] * unit, r.fitted(fit), atol=1e-5)


@pytest.mark.parametrize("method", ["GCV.Cp", "REML"])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_term_that_is_exactly_linear_is_lms(method, noise):
    # What the unpenalised spline leaves is noise in which there is no curve at all.
    errors = r.resid(r.gam("y ~ s(x, fx = TRUE)", data=TABLE))
    table = TABLE.assign(y=1 + 2 * TABLE.x + noise * errors)
    fit = r.gam("y ~ s(x)", data=table, method=method)
    assert fit.converged and fit.edf.sum() == pytest.approx(2, abs=1e-5)
    assert_allclose(r.fitted(fit), 1 + 2 * TABLE.x)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([30, 150]), st.floats(0.1, 2))
def test_a_thin_plate_basis_is_that_of_the_whole_kernel(seed, rows, skew):
    x = np.sort(np.random.default_rng(seed).lognormal(0, skew, rows))
    new = np.linspace(-1, 1.2 * x.max(), 2500)
    values, vectors = np.linalg.eigh(np.abs(x[:, None] - x) ** 3)
    top = vectors[:, np.argsort(-np.abs(values))[:6]]
    free = top @ np.linalg.svd(np.array([x**0, x]) @ top)[2][2:].T
    plain = np.column_stack([np.abs(new[:, None] - x) ** 3 @ free, new**0, new])
    ours = bases.thin_plate(x[None], np.ones(rows), 6)[0].at(new[None])
    assert_allclose(plain @ np.linalg.lstsq(plain, ours)[0], ours, atol=1e-5)


@pytest.mark.parametrize("whole", [1, 2, 5])
def test_the_reference_distribution_of_a_fractional_df(whole):
    a, b = (1.3 + np.sqrt(1 - 0.3**2) * np.array([1, -1])) / 2
    weights = np.array([a, b, *[1] * (whole - 1)])

    def imhof(u):
        size = u * np.prod(1 + (weights * u) ** 2) ** 0.25
        return np.exp(0.5j * np.arctan(weights * u).sum()) / size

    near = integrate.quad(lambda u: (imhof(u) * np.exp(-3j * u)).imag, 0, 1)[0]
    far = integrate.quad(lambda u: imhof(u).imag, 1, np.inf, weight="cos", wvar=3)[0]
    far -= integrate.quad(lambda u: imhof(u).real, 1, np.inf, weight="sin", wvar=3)[0]
    assert _fractional_tail(6, whole, 0.3, np.inf) == pytest.approx(
        0.5 + (near + far) / np.pi, 1e-5
    )


@pytest.mark.parametrize("formula", ["y ~ g + s(x, by = g) + s(z)", "n ~ te(x, z, k = 3)"])
def test_a_design_that_is_not_held_gives_the_same_fit(formula, monkeypatch):
    table = simulated(6000).assign(w=lambda d: (d.index % 7 > 0) * 1.0)
    family = r.poisson if formula[0] == "n" else r.gaussian
    held = r.gam(formula, family, table[table.w > 0], method="REML")
    monkeypatch.setattr(penalised, "_MOST_HELD_CELLS", 0)
    built = r.gam(formula, family, table, "w", method="REML")
    assert_allclose(built.predict(TABLE), held.predict(TABLE), atol=1e-6)
    assert "zero weight" in repr(built)


def test_memory_does_not_grow_with_rows_times_basis_size():
    table = simulated(100_000)
    tracemalloc.start()
    r.gam("y ~ s(x, k = 100)", data=table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000 * 100 * 8 / 3


def test_a_failure_to_converge_shows_everywhere(monkeypatch):
    monkeypatch.setattr(search, "_MOST_STEPS", 1)
    with pytest.warns(r.RlinregWarning, match="did not converge"):
        fit = r.gam("y ~ s(x)", data=TABLE)
    check = r.gam_check(fit)
    for shown in fit, fit.summary(), r.anova(fit), r.anova(fit, fit), check:
        assert "did not converge" in str(shown)
    assert "did not converge" in r.plot(fit).get_suptitle()
    for function in r.tidy, r.glance, r.AIC, r.predict, r.coef, r.resid:
        with pytest.warns(r.RlinregWarning, match="did not converge"):
            function(fit)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_separation_is_named(link):
    with pytest.warns(r.RlinregWarning, match="infinite estimates"):
        fit = r.gam("I(x > 0.5) ~ s(x)", r.binomial(link), TABLE, method="REML")
    assert not fit.converged


def test_the_scan_is_the_criterion_at_each_multiple():
    random = np.random.default_rng(0)
    quadratic = penalised.Quadratic(np.triu(random.normal(size=(5, 5))), random.normal(size=5), 2)
    others, part, multiples = np.array([[0, 0, 3, 1, 0], [0, 1, 2, 0, 4], np.logspace(-4, 4, 5)])
    plain = [quadratic.solved(others + each * part).measures for each in multiples]
    assert_allclose([*quadratic.along(others, part, multiples)], plain, 1e-7)


def test_a_minimum_far_below_the_usual_range_is_found():
    table = TABLE.assign(x=[5, 9, 30, *TABLE.x[3:]])
    table.loc[:2, "y"] = [3, -3, 3]
    fit = r.gam("y ~ te(x, z, k = 4)", data=table, method="REML")
    grid = np.exp(np.mgrid[-21:3:4, -21:3:4].reshape(2, -1).T)
    assert fit.gcv_ubre <= min(r.update(fit, sp=each).gcv_ubre for each in grid)


@pytest.mark.parametrize("family", [r.poisson, r.poisson("sqrt")])
def test_many_rows_reach_the_minimum_from_held_weights(family):
    fit = r.gam("n ~ s(x, k = 6) + z", family, simulated(800), method="REML")
    assert all(r.update(fit, sp=fit.sp * each).gcv_ubre > fit.gcv_ubre for each in (0.99, 1.01))


def test_rounding_does_not_choose_a_p_value():
    # A lone surface's two slopes have equal variances, so any direction is an eigenvector.
    table = TABLE.assign(y=np.random.default_rng(1).normal(size=120) + TABLE.x)
    fits = [
        r.gam("y ~ s(x, z, sp = 500)", data=table.sample(120, random_state=n)) for n in range(3)
    ]
    first, *others = (each.summary().s_table for each in fits)
    assert 2 < first["Ref.df"].item() < 3
    assert_allclose(others, [first] * 2, 1e-8)


@pytest.mark.parametrize("rows", [25, 120])
def test_a_value_far_from_the_rest_spoils_no_basis(rows):
    near, far = (TABLE.assign(x=[each, *TABLE.x[1:]])[:rows] for each in (1e3, 1e9))
    cubic = r.gam("y ~ s(x, bs = 'cr')", data=far, method="REML")
    assert_allclose(r.fitted(r.gam("y ~ s(x)", data=near, method="REML")), r.fitted(cubic), 0, 0.1)
    with pytest.raises(r.DataError, match="lost in rounding"):
        r.gam("y ~ s(x)", data=far)


def test_without_an_intercept_the_null_deviance_is_mgcvs():
    formula, air = "Ozone ~ 0 + s(Wind) + Temp", r.data("airquality")
    fits = r.gam(formula, data=air), r.gam(formula, data=air, method="REML")
    found = [each.null_deviance for each in (*fits, r.gam(formula, r.poisson, air))]
    assert_allclose(found, [331029, 125143.1, 2714.796], 1e-6)


def test_a_plot_takes_rs_styles_and_a_level_of_no_weight():
    fit = r.gam("y ~ s(x, by = g)", data=TABLE, weights="1 * (g == 'a')")
    panel = r.plot(fit, True, col="red", ylim=[-3, 3], pch=19, main="$a$").axes[1]
    assert (panel.get_ylim(), panel.lines[0].get_color()) == ((-3, 3), (1, 0, 0, 1))
    assert panel.get_ylabel() == "s(x,0):gb"


def test_all_terms_draws_the_parametric_ones_too():
    fit = r.gam("mpg ~ s(wt) + factor(cyl) + hp + am:vs", data=r.data("mtcars"))
    assert [ax.get_xlabel() for ax in r.plot(fit, all_terms=True).axes] == ["wt", "cyl", "hp"]
    [panel] = r.plot(fit, all_terms=True, select=3, se=False, rug=False).axes
    assert_allclose(np.polyfit(*panel.lines[0].get_data(), 1)[0], r.coef(fit)["hp"])


def test_a_line_beside_its_smooth_changes_no_prediction():
    plain, both = (r.gam(f"y ~ {line} s(x)", data=TABLE) for line in ("", "x +"))
    new = {"x": [-1, 0.5, 3]}
    assert_allclose(both.predict(new, se_fit=True)[:2], plain.predict(new, se_fit=True)[:2], 1e-5)
    assert "rank: 10/11" in repr(both)


def test_terms_add_up_and_missing_rows_stay():
    fit, new = r.gam("y ~ g + s(x, by = g)", data=TABLE), TABLE.head(3).assign(x=[0.2, None, 2])
    terms = fit.predict(new, type="terms")
    assert_allclose(terms.sum(axis=1, skipna=False) + terms.attrs["constant"], fit.predict(new))
    assert fit.predict(new).isna().tolist() == [False, True, False]
    assert list(r.augment(fit)) == ["y", "g", "x", ".fitted", ".se.fit", ".resid"]


def test_update_and_the_dot():
    fit = r.gam("y ~ s(x) + . - x", data=TABLE[["y", "x", "z"]])
    changed = r.update(fit, ". ~ . - s(x) + s(x, k = 4)")
    assert r.formula(changed) == "y ~ z + s(x, k = 4)"
    assert_allclose(r.update(fit, sp=fit.sp).coef, fit.coef)


def test_the_band_is_two_standard_errors():
    fit = r.gam("y ~ s(x) + s(ties, z, k = 10)", data=TABLE)
    panel = r.plot(fit, shade=False, residuals=True).axes[0]
    (x, curve), (_, low) = (line.get_data() for line in panel.lines[:2])
    terms = fit.predict({"x": x, "ties": x, "z": x}, "terms", True, "s(x)")
    assert_allclose([curve, (curve - low) / 2], [terms.fit["s(x)"], terms.se_fit["s(x)"]])


def test_the_check_finds_too_small_a_basis():
    table = TABLE.assign(y=TABLE.y + np.sin(30 * TABLE.x))
    small, large = (
        r.gam_check(r.gam(f"y ~ s(x, k = {k}) + z", data=table), plot=False).table for k in (4, 30)
    )
    assert small["p-value"].item() < 0.01 < large["p-value"].item()


@pytest.mark.parametrize(
    ("term", "rows"), [("s(x, bs = 'cr', by = g)", 120), ("te(x, z)", 120), ("s(x)", 2500)]
)
def test_a_saved_fit_predicts_the_same(term, rows, tmp_path):
    fit = r.gam(f"n ~ {term}", r.poisson, simulated(rows))
    r.save(fit, tmp_path / "fit.json")
    loaded = r.load(tmp_path / "fit.json")
    assert_allclose(loaded.predict(TABLE, se_fit=True)[:2], fit.predict(TABLE, se_fit=True)[:2])
    assert str(loaded.summary()) == str(fit.summary())


@pytest.mark.parametrize("term", ["s(x)", "s(x, z)"])
def test_knots_that_are_the_data_are_not_saved(term, tmp_path):
    with pytest.raises(r.DataError, match="would store 120 values"):
        r.save(r.gam(f"y ~ {term}", data=TABLE), tmp_path / "fit.json")


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("s(x, bs = 'ps')", "basis 'ps' is not included"),
        ("s(x, 4)", "gam package"),
        ("ti(x, z)", r"ti\(\) is not included"),
        ("s(x, m = 3)", "'m' is not included"),
        ("s(x, k = size)", "whole number"),
        ("s(x, k = 2)", "at least 3"),
        ("s(x, k = 1e9)", "past the limit"),
        ("s(x):g", "can only be added"),
        ("s(g)", "not one column of numbers"),
        ("s(few)", "Write k = 4 or less"),
        ("s(x) + s(x, k = 5)", "twice"),
        ("s(x, I(2 * x))", "lie on a line"),
        ("s(1e100 * x)", "Rescale them"),
        ("s(x, k = 70) + s(z, k = 70)", "139 coefficients for 120 rows"),
    ],
)
def test_refusals(term, message):
    with pytest.raises(r.RlinregError, match=message):
        r.gam(f"y ~ {term}", data=TABLE)


def test_dask_is_refused_by_name():
    with pytest.raises(r.RlinregError, match=r"gam\(\)"):
        r.gam("y ~ s(x)", data=dd.from_pandas(TABLE, 2))
