"""The quick routes for large data, against the design matrix that patsy builds."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import DataError, hatvalues, lm, model_matrix
from rlinreg.linalg import tall as tall_module
from rlinreg.linalg import threads
from rlinreg.linalg.compensated import misfit
from rlinreg.linalg.dense import upper_factor
from rlinreg.linalg.gram import MOST_INFLATION, well_conditioned
from rlinreg.linalg.least_squares import echelon
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Grouped, Stored, TallMatrix

seeds = st.integers(0, 2**32 - 1)


def table(rows, levels=12):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "y"])
    frame["w"] = rng.integers(0, 4, rows)
    frame["g"] = pd.Categorical(rng.integers(0, levels, rows))
    frame["h"] = rng.choice(list("abcdefghi"), rows)
    frame["o"] = pd.Categorical(rng.integers(0, 3, rows), ordered=True)
    frame["nested"] = pd.Categorical(frame.g.cat.codes // 2)
    return frame


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "right",
    [
        "x + g + h",
        "0 + g + h",
        "g * x + h:z",
        "o * h + x",
        "g:o",
        "I(x + 50) * C(g, sum)",
        "h / I(z + 50)",
        "g + factor(g) + g:I(x + 50)",
        "g + C(g, sum) + g:I(x + 50) + g:z",
        "0 + g + g:I(x + 50) + h:z",
        "x + C(g, sum) + C(h, helmert)",
        "poly(x, 2) * o + x:z:h + I(z > 0) * g",
        "g + nested + x + I(2 * x) + I(0 * x)",
        "x * z * h",
    ],
)
def test_a_large_fit_is_the_fit_to_its_model_matrix(right, weights):
    frame = table(6000)
    fit = lm(f"y ~ {right}", frame, weights=weights)
    root = np.sqrt(frame.w.to_numpy()) if weights else np.ones(len(frame))
    x = model_matrix(fit).to_numpy()
    assert fit.rank == np.linalg.matrix_rank(x * root[:, None])
    x = x[:, fit.coefficients.notna()]
    q, r = np.linalg.qr(x * root[:, None])
    wanted = np.linalg.solve(r, q.T @ (frame.y * root))
    np.testing.assert_allclose(fit.coefficients.dropna(), wanted, rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(fit.fitted_values, x @ wanted, atol=1e-11)
    np.testing.assert_allclose(hatvalues(fit), np.square(q).sum(axis=1)[root > 0], rtol=1e-9)


@pytest.mark.parametrize(
    "right",
    ["x + g + z", "0 + g + h", "h + I(2 * z) + z + g + h:x", "coarse + g", "by_level + g", "g:x"],
)
def test_hundreds_of_levels_give_the_fit_of_plain_qr(right):
    frame = table(5200, levels=420)
    codes = frame.g.cat.codes
    frame = frame.assign(coarse=pd.Categorical(codes // 50), by_level=np.sin(1.0 * codes))
    frame.loc[codes == 7, "w"], frame.loc[codes == 9, "x"], frame.loc[3, "z"] = 0, 0, 1e6
    fit = lm(f"y ~ {right}", frame, weights="w")
    columns = np.column_stack([model_matrix(fit), frame.y]) * np.sqrt(frame[["w"]].to_numpy())
    kept, rows, rss = echelon(np.linalg.qr(columns, mode="r"), 1e-7)
    assert fit.solution.kept.tolist() == kept.tolist()
    inverse = np.linalg.inv(rows[:, kept])
    np.testing.assert_allclose(fit.coefficients.dropna(), inverse @ rows[:, -1], 1e-9, 1e-11)
    errors = np.linalg.norm(inverse, axis=1) * np.sqrt(rss / fit.df_residual)
    np.testing.assert_allclose(fit.summary().coefficients["Std. Error"], errors, rtol=1e-10)


@pytest.mark.parametrize("levels", [40, 810])
def test_rows_that_lack_most_levels_merge_into_the_factor_of_all(levels):
    rng = np.random.default_rng(0)
    cells, x = np.sort(rng.integers(0, levels, 6000)), rng.normal(size=(6000, 2))
    pieces = [Stored(np.ones(6000)), Grouped(cells, np.eye(levels)[:, 1:]), Stored(x)]
    tall = TallMatrix(pieces, range(6000), rng.choice([0.0, 1, 2], 6000), True)
    merged = triangulate(tall.take(slice(2000))).merge(triangulate(tall.take(slice(2000, None))))
    factor, matrix = merged.unshifted(), tall.weighted(tall.read())
    assert not np.tril(factor, -1).any()
    np.testing.assert_allclose(factor.T @ factor, matrix.T @ matrix, atol=1e-10)


@settings(max_examples=25)
@given(seeds, st.sampled_from([0, 1, 60]), st.sampled_from([0, 1, 5, 50]), st.sampled_from([0, 40]))
def test_a_factor_with_columns_dropped_or_moved_is_made_triangular(seed, dropped, moved, doubled):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(500, 500))) * rng.choice([0, 1e-9, 1, 1, 1e9], 500)
    order = np.sort(np.append(rng.permutation(500)[dropped:], rng.choice(500, doubled))).tolist()
    for source, place in rng.choice(len(order), (moved, 2)):
        order.insert(place, order.pop(source))
    factor, norms = upper_factor(upper[:, order]), np.linalg.norm(upper, axis=0)[order]
    assert factor.shape == (min(500, len(order)), len(order))
    assert not np.tril(factor, -1).any()
    errors = factor.T @ factor - upper[:, order].T @ upper[:, order]
    assert (np.abs(errors) <= 1e-14 * np.outer(norms, norms)).all()


@given(seeds, st.booleans())
def test_a_misfit_by_level_is_that_of_the_columns_written_out(seed, weighted):
    rng = np.random.default_rng(seed)
    cells, x = rng.integers(0, 9, 300), rng.normal(size=300)
    pieces = [Grouped(cells, rng.normal(size=(10, 7))), Stored(x), Grouped(cells, np.eye(10), x)]
    matrix, beta = TallMatrix(pieces, range(300)).read(), rng.normal(size=18)
    y, weights = Stored(matrix @ beta), rng.random(300) if weighted else None
    by_level, plain = (
        misfit(TallMatrix([*each, y], range(300), weights), beta)
        for each in (pieces, [Stored(matrix)])
    )
    # The residuals are nothing but the rounding of y.
    np.testing.assert_allclose(by_level.high, plain.high, rtol=1e-9, atol=1e-26)
    assert by_level.rss == pytest.approx(plain.rss, rel=1e-9, abs=0)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z + g", "y ~ x * g", "y ~ x:z + o"])
def test_a_fit_holds_a_few_vectors_and_never_the_dummies(formula, monkeypatch):
    frame = table(300_000, levels=100)
    # Before pandas 3, a fit copies the table to be safe from later changes to it.
    copied = frame.memory_usage().sum() if pd.__version__.startswith("2.") else 0
    monkeypatch.setattr(threads, "_allowed", lambda: 1)
    tracemalloc.start()
    lm(formula, frame).summary().coefficients  # noqa: B018
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - copied < 8 * 8 * len(frame)


@pytest.mark.parametrize("right", ["x + z", "x * g + poly(z, 2):o"])
def test_threads_change_no_digit(right, monkeypatch):
    monkeypatch.setattr(tall_module, "_BLOCK_CELLS", 5000)
    frame, factors = table(20_000), []
    for count in 1, 3:
        monkeypatch.setattr(threads, "_allowed", lambda count=count: count)
        factors.append(lm(f"y ~ {right}", frame, weights="w").reduced.triangle.shifted)
    np.testing.assert_array_equal(*factors)
    with pytest.raises(DataError, match="too large to square"):
        lm(f"y ~ {right}", frame.assign(x=1e200 * frame.x))


@given(seeds, st.integers(0, 30), st.integers(0, 30), st.booleans())
def test_merged_factors_have_the_cross_products_of_all_the_rows(seed, first, second, constant):
    rng = np.random.default_rng(seed)
    rows = first + second
    matrix = np.column_stack([np.ones(rows), rng.normal(5, 1, (rows, 6))])
    weights = rng.integers(0, 3, rows).astype(float)
    tall = TallMatrix([Stored(matrix)], range(rows), weights, constant)
    merged = triangulate(tall.take(slice(first))).merge(triangulate(tall.take(slice(first, None))))
    factor = merged.unshifted()
    np.testing.assert_allclose(factor.T @ factor, matrix.T * weights @ matrix, atol=1e-9)
    assert merged.observations == np.count_nonzero(weights)


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_a_column_is_kept_when_it_raises_the_rank(seed, rows, width):
    rng = np.random.default_rng(seed)
    x = (rng.integers(-1, 2, (rows, 4)) @ rng.integers(-1, 2, (4, width))).astype(float)
    y = rng.normal(size=rows)
    kept, _, rss = echelon(upper_factor(np.column_stack([x, y])), 1e-7)
    ranks = [0, *(np.linalg.matrix_rank(x[:, : count + 1]) for count in range(width))]
    assert kept.tolist() == np.flatnonzero(np.diff(ranks)).tolist()
    assert rss == pytest.approx(np.square(y - x @ np.linalg.lstsq(x, y)[0]).sum(), abs=1e-12)


@given(seeds, st.lists(st.sampled_from([0, 1e-6, 1e-2, 0.1, 1]), max_size=4))
def test_well_conditioned_columns_have_small_inflation_factors(seed, gaps):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 10))
    for column, gap in enumerate(gaps):
        x[:, column] = x[:, 5:] @ rng.normal(size=5) + gap * x[:, column]
    basis = np.flatnonzero(well_conditioned(x.T @ x, np.zeros(10, dtype=bool)))
    gram = x[:, basis].T @ x[:, basis]
    assert len(basis) >= 10 - len(gaps) - 1
    assert (np.linalg.inv(gram).diagonal() * gram.diagonal()).max() <= 1.01 * MOST_INFLATION
