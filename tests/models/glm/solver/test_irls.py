"""The blocked iterations against plain ones by QR on the whole matrix."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_triangular

import rlinreg as r
from rlinreg.linalg.tall import Built, Grouped, Stored, TallMatrix
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.solver.irls import newton
from rlinreg.models.glm.solver.scoring import Observations, Response


def in_memory(rows):
    return lambda summarise: summarise(rows)


ROWS = 20_000
_rng = np.random.default_rng(0)
TABLE = pd.DataFrame(_rng.normal(size=(ROWS, 3)), columns=["x", "z", "u"]).assign(
    g=pd.Categorical(_rng.integers(0, 9, ROWS)),
    h=lambda t: pd.Categorical(np.where(t.g == 3, 0, _rng.integers(0, 3, ROWS))),  # Empty cells.
    year=lambda t: 2e5 + t.z,
    twin=lambda t: t.x + 1e-5 * t.u,
    flat=lambda t: np.where(t.g == 2, 0, np.where(t.g == 4, 7, t.u)),
    wild=lambda t: np.where(t.index == 5, 300, t.u),
    w=_rng.integers(0, 4, ROWS),
    count=lambda t: _rng.poisson(np.exp(1 + t.x / 2)),
    event=lambda t: 1.0 * (_rng.logistic(size=ROWS) < t.x),
)


def plain(fit, x, y, prior, offset):
    family, x = fit.family, x[:, fit.coef.notna()]
    eta = Likelihood(family).starting_predictor(Response(y, prior))
    for _ in range(fit.iter):
        mu, slope = family.linkinv(eta), family.mu_eta(eta)
        root = np.sqrt(prior * slope**2 / family.variance(mu))
        q, upper = np.linalg.qr(x * root[:, None])
        beta = solve_triangular(upper, q.T @ (root * (eta - offset + (y - mu) / slope)))
        eta = x @ beta + offset
    return beta, np.linalg.norm(np.linalg.inv(upper), axis=1)


@pytest.mark.parametrize(
    ("formula", "family", "aliased"),
    [
        ("event ~ x + z + wild", r.binomial(), 0),
        ("event ~ x + twin + year + I(2 * x)", r.binomial("probit"), 1),
        ("count ~ x + g * h", r.poisson(), 2),
        ("count ~ g * flat + x:z", r.poisson(), 2),
        ("count ~ 0 + g + g:year", r.poisson(), 0),
    ],
)
def test_tall_awkward_data_gives_the_plain_answer_in_memory_and_on_dask(formula, family, aliased):
    options = {"weights": "w", "offset": "z / 10"}
    fit = r.glm(formula, family, TABLE, **options)
    assert (fit.coef.isna().sum(), fit.notes) == (aliased, ())
    arrays = r.model_matrix(fit), fit.y, 1.0 * TABLE.w, TABLE.z / 10
    beta, errors = plain(fit, *(each.to_numpy() for each in arrays))
    on_dask = r.glm(formula, family, dd.from_pandas(TABLE, 3), **options)
    for each in fit, on_dask:
        table = r.summary(each).coefficients
        # The plain fit's own rounding is about 1e-16 times a condition number of 1e6.
        assert_allclose((table["Estimate"] - beta) / errors, 0, atol=1e-6)
        assert_allclose(table["Std. Error"], errors, rtol=1e-7)
    assert on_dask.iter == fit.iter
    assert_allclose([on_dask.aic, on_dask.null_deviance], [fit.aic, fit.null_deviance])


def test_a_selection_of_rows_and_columns_is_fitted_as_its_matrix_is():
    x = TABLE[["x", "z", "u"]].to_numpy()
    groups = Grouped(TABLE.g.to_numpy(dtype=np.intp), np.eye(9))
    pieces = [groups, Stored(x[:, 0]), Built(2, lambda rows: x[rows, 1:]), Stored(x**2)]
    rows = Observations(TallMatrix(pieces, range(ROWS)), Response(TABLE.event.to_numpy()))
    chosen, columns = np.arange(0, ROWS, 3), [*range(8), 9, 11, 12, 14]
    part = rows.take(chosen).select(columns)
    matrix = rows.x.read()[np.ix_(chosen, columns)]
    whole = part._replace(x=TallMatrix([Stored(matrix)], range(len(chosen))))
    logistic, start = Likelihood(r.binomial()), np.zeros(len(columns))
    one, two = (newton(in_memory(each), logistic, start, 1e-12, 1) for each in (part, whole))
    assert_allclose(one.coefficients, two.coefficients, atol=1e-10)
