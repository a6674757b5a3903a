import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz

from rlinreg import NeweyWest, RlinregError, lm, sandwich, vcovHAC
from rlinreg.inference.covariances.long_run import prewhitened, weighted_autocovariances

BOTH = pytest.mark.parametrize("covariance", [NeweyWest, vcovHAC])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 80), st.integers(1, 90))
def test_both_routes_give_the_sum_over_all_pairs(rows, lags):
    rng = np.random.default_rng(rows)
    scores, weights = rng.normal(size=(rows, 3)), rng.normal(size=lags)
    kernel = toeplitz(np.append(weights, np.zeros(rows))[:rows])
    wanted = scores.T @ kernel @ scores
    assert_allclose(weighted_autocovariances(scores, weights), wanted, atol=1e-10)


def test_lag_zero_is_whites(fit):
    assert_allclose(NeweyWest(fit, 0, prewhite=False), sandwich(fit))


@BOTH
def test_order_by_undoes_a_shuffle_and_loses_dropped_rows(covariance, mixed):
    d = mixed.assign(day=pd.date_range("2020-01-01", periods=120))
    shuffled = lm("y ~ x + gap", d.sample(frac=1, random_state=0))
    assert_allclose(covariance(shuffled, order_by="day"), covariance(lm("y ~ x + gap", d)))


@BOTH
def test_a_row_of_zero_weight_is_as_if_absent(covariance, mixed):
    fits = (lm("y ~ x", each, weights="w") for each in (mixed, mixed[mixed.w > 0]))
    assert_allclose(*map(covariance, fits))


def test_a_dummy_for_one_row_does_not_upset_prewhitening(mixed):
    with_dummy = NeweyWest(lm("y ~ x + I(1:120 == 120)", mixed), 3).iloc[:2, :2]
    assert_allclose(with_dummy, NeweyWest(lm("y ~ x", mixed.iloc[:-1]), 3), rtol=0.05)


def test_the_chosen_lag_can_be_shown(fit, capsys):
    chosen = NeweyWest(fit, verbose=True)
    assert_allclose(chosen, NeweyWest(fit, int(capsys.readouterr().out.split()[-1])))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": -1}, "lag must be a whole number"),
        ({"prewhite": 12}, "prewhite=False"),
        ({"order_by": "wt + hp"}, "one variable"),
        ({"order_by": list("ab") * 16}, "does not tell their order"),
        ({"ar_method": "mle"}, "unexpected keyword"),
    ],
)
def test_refusals(fit, options, message):
    with pytest.raises(RlinregError, match=message):
        NeweyWest(fit, **options)


def test_partitions_are_refused(mixed):
    with pytest.raises(RlinregError, match="all the rows in memory"):
        vcovHAC(lm("y ~ x", dd.from_pandas(mixed, npartitions=2)))


@pytest.mark.parametrize("order", [1, 2])
def test_a_long_series_is_prewhitened_as_by_plain_least_squares(order):
    scores = np.random.default_rng(0).normal(size=(6000, 3)).cumsum(axis=0) % 7
    scores = np.column_stack([scores, np.zeros(6000)])
    lagged = np.hstack([scores[order - lag : -lag] for lag in range(1, order + 1)])
    wanted = scores[order:] - lagged @ np.linalg.lstsq(lagged, scores[order:])[0]
    assert_allclose(prewhitened(scores, order)[0], wanted, atol=1e-10)
