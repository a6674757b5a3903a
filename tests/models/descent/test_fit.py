import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlinreg import RlinregError, data, gradient_descent, predict

POINTS = {"x": [1, 2, 4, 3, 5], "y": [1, 3, 3, 2, 5]}


def test_the_five_point_example_in_both_forms():
    x = np.column_stack([np.ones(5), POINTS["x"]])
    by_formula, by_matrix = gradient_descent("y ~ x", POINTS), gradient_descent(POINTS["y"], x)
    for fit in (by_formula, by_matrix):
        assert fit.coefficients.tolist() == pytest.approx([0.2532759816, 0.8499475067], abs=1e-10)
    assert predict(by_formula, {"x": [10]}).tolist() == pytest.approx([8.7527510486])
    np.testing.assert_allclose(predict(x, by_matrix), by_formula.predict())
    assert list(by_formula.plot().lines[0].get_ydata()) == by_formula.rss_by_epoch.tolist()


@given(st.integers(0, 2**32 - 1), st.integers(1, 300), st.integers(1, 30), st.integers(1, 6))
def test_the_iterates_are_those_of_the_plain_loop(seed, rows, width, epochs):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, width))])
    y = x.sum(axis=1) + rng.normal(size=rows)
    b, losses = np.zeros(width + 1), []
    for _ in range(epochs):
        for row, target in zip(x, y, strict=True):
            b -= 0.01 * (row @ b - target) * row
        losses.append(np.square(y - x @ b).sum())
    fit = gradient_descent(y, x, epochs=epochs)
    np.testing.assert_allclose(fit.coefficients, b, rtol=1e-10, atol=1e-13)
    np.testing.assert_allclose(fit.rss_by_epoch, losses, rtol=1e-9)
    assert fit.rss == fit.rss_by_epoch[epochs]


@pytest.mark.parametrize("epochs", [1, 10, 1000])
def test_divergence_is_an_error_whose_advice_works(epochs):
    mtcars = data("mtcars")
    with pytest.raises(RlinregError, match=r"smaller alpha \(2e-06 is safe here\).*scale\(x\)"):
        gradient_descent("mpg ~ .", mtcars, epochs=epochs)
    assert (
        gradient_descent("mpg ~ .", mtcars, alpha=2e-06, epochs=epochs).rss
        < mtcars.mpg @ mtcars.mpg
    )


def test_slow_divergence_is_an_error_too():
    with pytest.raises(RlinregError, match="diverged"):
        gradient_descent("y ~ 1", {"y": [1.0]}, alpha=2.01)


def test_wobbling_above_the_starting_loss_is_not_divergence():
    noise = {"y": [1.0, -1.0] * 10}
    assert gradient_descent("y ~ 1", noise, alpha=0.5, epochs=50).rss == pytest.approx(20 + 20 / 9)


@pytest.mark.parametrize(
    "options", [{"alpha": 0}, {"alpha": np.inf}, {"epochs": 0}, {"epochs": 1.5}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(RlinregError, match=f"{next(iter(options))} must be"):
        gradient_descent("y ~ x", POINTS, **options)


def test_a_run_that_overshoots_and_then_settles_is_not_divergence():
    assert gradient_descent("y ~ x", POINTS, alpha=0.2).rss == pytest.approx(4.61, abs=0.005)
