"""patsy builds the matrix of every fit of ordinary size, and nothing kept between fits is data."""

import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import patsy
import pytest

from rlinreg import hatvalues, lm, model_matrix
from rlinreg.design.pieces import augmented

FORMULAS = ["y ~ .", "y ~ x", "y ~ 1", "y ~ g", "y ~ 0 + g + x", "y ~ x * g", "y ~ poly(x, 2):z"]


def table(rows, seed=0, levels="abc"):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "y"])
    return frame.assign(g=rng.choice(list(levels), rows))


@pytest.fixture
def built(monkeypatch):
    """Each description that patsy was given, and the shape of the matrix that it built."""
    calls, build = [], patsy.build_design_matrices

    def recording(infos, *arguments, **options):
        matrices = build(infos, *arguments, **options)
        calls.append((infos[0], matrices[0].shape))
        return matrices

    monkeypatch.setattr(patsy, "build_design_matrices", recording)
    return calls


@pytest.mark.parametrize("rows", [30, 5000])
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_fit_is_the_fit_to_whatever_patsy_returns(formula, rows, monkeypatch):
    frame = table(rows)
    honest = lm(formula, frame)
    x = model_matrix(honest).to_numpy()
    # An intercept stays a column of ones. Every other column is replaced.
    other = np.random.default_rng(1).normal(size=x.shape)
    other[:, : honest.design.intercept] = 1
    returned, build = [], patsy.build_design_matrices

    def swapped(*arguments, **options):
        returned.extend(build(*arguments, **options))
        return [other.copy()]

    monkeypatch.setattr(patsy, "build_design_matrices", swapped)
    fit = lm(formula, frame)
    wanted = np.linalg.lstsq(other, frame.y)[0]
    np.testing.assert_allclose(fit.coefficients, wanted, atol=1e-12)
    np.testing.assert_allclose(fit.fitted_values, other @ wanted, atol=1e-12)
    (matrix,) = returned
    np.testing.assert_array_equal(matrix, x)


def test_the_intercept_column_is_patsys_too(monkeypatch):
    frame, build = table(30), patsy.build_design_matrices
    honest = lm("y ~ x", frame)
    monkeypatch.setattr(patsy, "build_design_matrices", lambda *a, **k: [build(*a, **k)[0] * 0])
    assert honest.rank == 2
    assert lm("y ~ x", frame).rank == 0


def test_the_matrix_is_built_once_for_all_uses_of_a_frame(built):
    fit = lm("y ~ x * g", table(30))
    fit.residuals, hatvalues(fit), fit.summary()
    frame = fit.rows.frame
    reweighted = replace(frame, weights=np.arange(30.0), response=np.ones(30))
    tall = augmented(fit.design, reweighted)
    assert [shape for _, shape in built] == [(30, 6)]
    assert tall.weights is reweighted.weights
    assert (tall.read()[:, -1] == 1).all()


def test_the_matrix_goes_with_the_fit_and_stays_out_of_its_pickle():
    fit = lm("y ~ x * g", table(1000, levels="abcdefghijklmnopqrst"))
    matrix = weakref.ref(augmented(fit.design, fit.rows.frame).pieces[0].values)
    assert len(pickle.dumps(fit)) < matrix().nbytes / 2
    del fit
    gc.collect()
    assert matrix() is None


def test_editing_the_model_matrix_leaves_the_fit_alone():
    fit, twin = lm("y ~ x", table(30)), lm("y ~ x", table(30))
    matrix = model_matrix(fit)
    matrix.iloc[:] = 0
    assert fit.fitted_values.equals(twin.fitted_values)


def test_a_description_serves_other_rows_and_other_labels(built):
    lm("y ~ x * g", table(30))
    frame = table(40, seed=1, levels="pqr")
    fit = lm("y ~ x * g", frame)
    assert built[0][0] is built[1][0]
    assert fit.coefficients.index[-1] == "x:gr"
    baseline = frame[frame.g == "p"]
    assert fit.coefficients["x"] == pytest.approx(np.polyfit(baseline.x, baseline.y, 1)[0])


def test_one_formula_follows_its_variables_types_levels_and_contrasts():
    def last_row(g, **options):
        fit = lm("y ~ g", {"y": np.arange(len(g)) ** 2, "g": g}, **options)
        return model_matrix(fit).iloc[-1].tolist()

    assert last_row([1, 2, 5]) == [1, 5]
    assert last_row(list("aab")) == [1, 1]
    assert last_row(list("abc")) == [1, 0, 1]
    assert last_row(list("abc"), contrasts={"g": "contr.sum"}) == [1, -1, -1]
    for size in (1, 3):
        given = np.array([[-size], [size]])
        assert last_row(list("aab"), contrasts={"g": given}) == [1, size]


@pytest.mark.parametrize(("rows", "width"), [(5001, 2), (1500, 700), (5, 2001)])
def test_a_large_design_is_not_built_whole(rows, width, built):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, width + 1))).add_prefix("x")
    assert lm("x0 ~ .", frame).rank == min(rows, width + 1)
    assert not built
