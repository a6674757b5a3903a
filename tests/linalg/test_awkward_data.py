"""Drawn formulas on awkward data: every route against plain QR on the whole model matrix."""

from typing import NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.linalg import solve_triangular

from rlinreg import lm, model_matrix, predict, vcov

EPSILON = np.finfo(float).eps
TOLERANCE = 1e-7
# A route may perturb each column by this share of its norm. Cross-products lose up to 100
# roundings to inflation, and sums over thousands of rows about as many again.
PERTURBATION = 100 * 100 * EPSILON

# The routes change at 2,000 rows (cross-products) and after 5,000 (pieces), also in a partition.
ROWS = [150, 2500, 5200, 11_000]
SLOPES = ["x * g", "g / x", "g + g:z", "x * C(g, sum)", "z * C(g, helmert)", "x * o", "g:x"]
OTHERS = ["x", "z", "g", "h", "h * z", "x:z", "g:b", "b * x", "o", "h + g:b:x", "I(x + z)"]


def in_level(frame, rng):
    return frame.g == rng.choice(frame.g.unique())


def any_row(frame, rng):
    """The first row is in every sample, and most others are in none."""
    return rng.choice([0, rng.integers(len(frame))])


def zero_in_a_level(frame, rng, name):
    frame.loc[in_level(frame, rng), name] = 0.0


def constant_in_a_level(frame, rng, name):
    frame.loc[in_level(frame, rng), name] = 0.1


def constant_in_every_level(frame, rng, name):
    frame[name] = frame.groupby("g")[name].transform("first")


def treated_or_not(frame, rng, name):
    frame[name] = 1.0 * (rng.random(len(frame)) < rng.choice([0.002, 0.5]))


def far_from_zero(frame, rng, name):
    frame[name] += rng.choice([50, 2000, 1e5])


def one_level_far_away(frame, rng, name):
    frame.loc[in_level(frame, rng), name] += 1e5


def one_level_on_another_scale(frame, rng, name):
    frame.loc[in_level(frame, rng), name] *= rng.choice([1e-12, 1e12])


def fill_value(frame, rng, name):
    frame.loc[any_row(frame, rng), name] = rng.choice([-9999, 1e20, 9.97e36])


def fill_value_of_no_weight(frame, rng, name):
    frame.loc[any_row(frame, rng), [name, "w"]] = 1e20, 0.0


def one_heavy_row(frame, rng, name):
    frame.loc[any_row(frame, rng), [name, "w"]] = 0.0, 1e10


def level_of_no_weight(frame, rng, name):
    frame.loc[in_level(frame, rng), "w"] = rng.choice([0, 1e-20])


def empty_cell(frame, rng, name):
    frame.loc[in_level(frame, rng), ["b", "h"]] = "no", "a"


def level_of_one_row(frame, rng, name):
    frame.loc[any_row(frame, rng), "g"] = rng.choice(["a0", "z0"])


def sorted_rows(frame, rng, name):
    ordered = frame.sort_values(rng.choice([name, "g"]), ignore_index=True)
    frame[ordered.columns] = ordered


def near_perfect(frame, rng, name):
    frame["y"] = frame[name] + 1e-6 * rng.normal(size=len(frame))


FLAWS = [
    zero_in_a_level,
    constant_in_a_level,
    constant_in_every_level,
    treated_or_not,
    far_from_zero,
    one_level_far_away,
    one_level_on_another_scale,
    fill_value,
    fill_value_of_no_weight,
    one_heavy_row,
    level_of_no_weight,
    empty_cell,
    level_of_one_row,
    sorted_rows,
    near_perfect,
]


def awkward_table(seed, rows, flaws):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "z"])
    frame["y"] = frame.x + rng.normal(size=rows)
    frame["w"] = rng.integers(0, 4, rows) / 2
    frame["g"] = rng.choice(list("bcdefghijk"), rows)
    frame["h"] = rng.choice(list("abcdefgh"), rows)
    frame["b"] = rng.choice(["no", "yes"], rows)
    frame["o"] = pd.Categorical(rng.integers(0, 8, rows), ordered=True)
    for flaw, name in flaws:
        flaw(frame, rng, name)
    return frame


def kept_columns(x):
    """R's rule, by Gram-Schmidt twice over. None if rounding could decide it either way."""
    basis, kept, upper = np.empty(x.shape, order="F"), [], np.zeros((x.shape[1],) * 2)
    for number, column in enumerate(x.T):
        if not column.any():
            continue
        rank, left = len(kept), column / np.linalg.norm(column)
        along = left @ basis[:, :rank]
        left = left - basis[:, :rank] @ along
        left -= basis[:, :rank] @ (left @ basis[:, :rank])
        share = np.linalg.norm(left)
        multiples = solve_triangular(upper[:rank, :rank], along) if rank else along
        if abs(share - TOLERANCE) < PERTURBATION * (1 + np.linalg.norm(multiples)):
            return None
        if share > TOLERANCE:
            basis[:, rank], upper[:rank, rank], upper[rank, rank] = left / share, along, share
            kept.append(number)
    return kept


class Plain(NamedTuple):
    """Householder's answers, and how far a perturbation of the columns can move them."""

    coefficients: np.ndarray
    inverse: np.ndarray
    residual_norm: float
    condition: float
    residual_slack: float
    effects_slack: float

    @classmethod
    def of(cls, x, y):
        r = np.linalg.qr(np.column_stack([x, y]), mode="r")
        inverse = solve_triangular(r[:-1, :-1], np.eye(x.shape[1]))
        coefficients = solve_triangular(r[:-1, :-1], r[:-1, -1])
        norms, residual_norm = np.linalg.norm(x, axis=0), abs(r[-1, -1])
        condition = np.linalg.norm(norms[:, None] * inverse)
        slack = PERTURBATION * (np.linalg.norm(y) + norms @ np.abs(coefficients))
        effects_slack = slack + PERTURBATION * condition * residual_norm
        return cls(coefficients, inverse, residual_norm, condition, slack, effects_slack)


def assert_within(got, wanted, slack):
    assert (np.abs(np.asarray(got) - wanted) / slack).max() <= 1


def assert_plain(fit, plain, x, kept, frame):
    assert np.flatnonzero(fit.coefficients.notna()).tolist() == kept
    assert fit.rank == len(kept)
    unit_errors = np.linalg.norm(plain.inverse, axis=1)
    assert_within(fit.coefficients.dropna(), plain.coefficients, unit_errors * plain.effects_slack)
    assert_within(fit.rss**0.5, plain.residual_norm, plain.residual_slack)
    errors = np.sqrt(np.diag(vcov(fit))[kept])
    wanted = unit_errors * np.sqrt(fit.rss / fit.df_residual)
    assert_within(errors, wanted, PERTURBATION * plain.condition * wanted + 1e-300)
    slack = np.linalg.norm(x @ plain.inverse, axis=1) * plain.effects_slack
    slack += PERTURBATION * (np.abs(x) @ np.abs(plain.coefficients)) + 1e-300
    means = x @ plain.coefficients
    assert_within(fit.fitted_values, means, slack)
    # A row of no weight need not be estimable.
    rows = frame.w.to_numpy() >= 0.5
    assert_within(predict(fit, frame[rows]), means[rows], slack[rows])


@pytest.mark.filterwarnings("ignore:This is an essentially perfect fit")
@given(
    seed=st.integers(0, 2**32 - 1),
    rows=st.sampled_from(ROWS[::-1]),
    flaws=st.lists(
        st.tuples(st.sampled_from(FLAWS), st.sampled_from("xxzy")), min_size=1, max_size=4
    ),
    intercept=st.sampled_from(["1", "1", "0"]),
    slopes=st.lists(st.sampled_from(SLOPES), max_size=2, unique=True),
    others=st.lists(st.sampled_from(OTHERS), min_size=1, max_size=2, unique=True),
    weights=st.sampled_from([None, "w"]),
    partitions=st.sampled_from([2, 1, 5]),
)
def test_every_route_gives_the_fit_of_plain_qr(
    seed, rows, flaws, intercept, slopes, others, weights, partitions
):
    frame = awkward_table(seed, rows, flaws)
    formula = f"y ~ {' + '.join([intercept, *slopes, *others])}"
    fit = lm(formula, frame, weights=weights)
    x = model_matrix(fit).to_numpy()
    root = np.sqrt(frame.w.to_numpy()) if weights else np.ones(rows)
    kept = kept_columns(x * root[:, None])
    assume(kept and len(kept) < np.count_nonzero(root) and (frame.y * root).any())
    x = x[:, kept]
    plain = Plain.of(x * root[:, None], frame.y * root)
    assert_plain(fit, plain, x, kept, frame)
    partitioned = dd.from_pandas(frame, npartitions=partitions)
    assert_plain(lm(formula, partitioned, weights=weights), plain, x, kept, frame)
