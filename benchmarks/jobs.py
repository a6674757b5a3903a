"""What is timed. A Python contender takes the table, does any set-up, and returns what to time.

A peer's library is imported inside its contender, so that one that is absent is just left out.
"""

import subprocess
import sys
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables

Contender = Callable[[pd.DataFrame], Callable[[], Any]]


class R(NamedTuple):
    code: str
    setup: str = "NULL"


class Job(NamedTuple):
    """`goal` is how many times faster than the fastest peer rlinreg is meant to be."""

    name: str
    table: Callable[[], pd.DataFrame]
    ours: Contender
    peers: dict[str, Contender | R]
    goal: float = 2


def plus(width: int) -> str:
    return " + ".join(f"x{number + 1}" for number in range(width))


def design(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return table.y.to_numpy(), np.column_stack([np.ones(len(table)), table.drop(columns="y")])


def estimates(fit: Any) -> np.ndarray:
    return r.summary(fit).coefficients.to_numpy()[:, :2]


def statsmodels_fit(formula: str, table: pd.DataFrame, weights: str | None = None) -> Any:
    import statsmodels.formula.api as smf

    model = smf.wls(formula, table, weights=table[weights]) if weights else smf.ols(formula, table)
    return model.fit()


def statsmodels_estimates(fit: Any) -> list[Any]:
    return [fit.params, fit.bse]


def pyfixest(formula: str, weights: str | None, table: pd.DataFrame) -> Callable[[], Any]:
    from pyfixest import feols

    return lambda: feols(formula, table, vcov="iid", weights=weights).tidy().iloc[:, :2]


def polars_ols(table: pd.DataFrame) -> Callable[[], Any]:
    import polars as pl
    from polars_ols import compute_least_squares

    frame, names = pl.from_pandas(table), table.columns.drop("y")

    def run() -> Any:
        fit = compute_least_squares(
            pl.col("y"), *map(pl.col, names), add_intercept=True, mode="statistics"
        )
        row = frame.select(fit).item()
        return [row["coefficients"], row["standard_errors"]]

    return run


def on_polars(table: pd.DataFrame) -> Callable[[], Any]:
    import polars as pl

    frame = pl.from_pandas(table)
    return lambda: estimates(r.lm("y ~ .", frame))


def fitting(
    name: str,
    table: Callable[[], pd.DataFrame],
    formula: str,
    spelled: str | None = None,
    goal: float = 2,
    weights: str | None = None,
    only_r: bool = False,
    **more: Contender,
) -> Job:
    """From the table and the formula to the estimates with their standard errors."""
    spelled = spelled or formula
    with_weights = ", weights = w" * bool(weights)
    peers: dict[str, Contender | R] = {
        "R": R(f"coef(summary(lm({formula}, d{with_weights})))[, 1:2]", "library(splines)")
    }
    if not only_r:
        options = "vcov = 'iid', nthreads = threads, notes = FALSE" + ", weights = ~w" * bool(
            weights
        )
        call = f"feols({spelled}, d, {options})"
        peers["fixest"] = R(f"coeftable({call})[, 1:2]", "library(fixest)")
        peers["pyfixest"] = partial(pyfixest, spelled, weights)
        peers["statsmodels"] = lambda d: (
            lambda: statsmodels_estimates(statsmodels_fit(spelled, d, weights))
        )
    return Job(
        name,
        table,
        lambda d: lambda: estimates(r.lm(formula, d, weights=weights)),
        peers | more,
        goal,
    )


def of_fit(
    name: str,
    table: Callable[[], pd.DataFrame],
    formula: str,
    ours: Callable[[Any, pd.DataFrame], Any],
    r_code: R,
    theirs: Callable[[Any, pd.DataFrame], Any] | None = None,
    rows: int | None = None,
) -> Job:
    """Something done with a fit that is already made, and with its first `rows` as new data."""
    setup = f"{r_code.setup}; fit <- lm({formula}, d); new <- head(d, {rows or 'nrow(d)'})"
    peers: dict[str, Contender | R] = {"R": R(r_code.code, setup)}
    if theirs:
        peers["statsmodels"] = lambda d: partial(theirs, statsmodels_fit(formula, d), d[:rows])
    return Job(name, table, lambda d: partial(ours, r.lm(formula, d), d[:rows]), peers)


def discarded(run: Callable[..., Any]) -> Callable[..., None]:
    """For a contender whose answer cannot be compared."""

    def run_and_discard(*arguments: Any) -> None:
        run(*arguments)

    return run_and_discard


def in_matrix_form(run: Callable[[np.ndarray, np.ndarray], Any]) -> Contender:
    return lambda table: partial(run, *design(table))


def statsmodels_ols(y: np.ndarray, x: np.ndarray) -> Any:
    import statsmodels.api as sm

    return statsmodels_estimates(sm.OLS(y, x).fit())


def ridge_cv(y: np.ndarray, x: np.ndarray) -> float:
    from sklearn.linear_model import RidgeCV

    return -RidgeCV(GRID, fit_intercept=False).fit(x, y).best_score_


def ridge(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return Ridge(5, fit_intercept=False).fit(x, y).coef_


def sgd(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import SGDRegressor

    options = {"penalty": None, "fit_intercept": False, "shuffle": False, "tol": None}
    return (
        SGDRegressor(learning_rate="constant", eta0=0.01, max_iter=100, **options).fit(x, y).coef_
    )


def importing(modules: str) -> Contender:
    command = [sys.executable, "-c", f"import {modules}"]
    return lambda _: discarded(lambda: subprocess.run(command, check=True))


def diagnostics(fit: Any, _: pd.DataFrame) -> list[Any]:
    # A copy of the fit has not yet worked out its leverages.
    fit = copy(fit)
    return [r.hatvalues(fit), r.rstandard(fit), r.cooks_distance(fit)]


def statsmodels_diagnostics(fit: Any, _: pd.DataFrame) -> list[Any]:
    influence = fit.get_influence()
    return [
        influence.hat_matrix_diag,
        influence.resid_studentized_internal,
        influence.cooks_distance[0],
    ]


GRID = np.linspace(0.2, 20, 100)
MTCARS = partial(r.data, "mtcars")
CARS = "mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb"
MIXED = "mpg ~ wt * factor(cyl) + log(hp)"
LARGE = partial(tables.numeric, 300_000, 12)
R_MATRIX = "y <- d$y; X <- cbind(1, as.matrix(d[names(d) != 'y']))"
R_DIAGNOSTICS = R("list(hatvalues(fit), rstandard(fit), cooks.distance(fit))")
R_INTERVALS = R("predict(fit, new, interval = 'prediction')")
R_HC3 = R("sqrt(diag(vcovHC(fit)))", "library(sandwich)")

HEADLINE = [
    fitting("mtcars, `mpg ~ .`", MTCARS, "mpg ~ .", CARS),
    of_fit(
        "predict one row",
        MTCARS,
        CARS,
        r.predict,
        R("predict(fit, new)"),
        lambda fit, new: fit.predict(new),
        rows=1,
    ),
    fitting(
        "1,000,000 x 20",
        partial(tables.numeric, 1_000_000, 20),
        "y ~ .",
        f"y ~ {plus(20)}",
        5,
        **{"polars-ols": polars_ols},
    ),
    fitting(
        "200,000 x 5, factors of 50 and 200 levels",
        partial(tables.with_factors, 200_000, 5, f=50, g=200),
        f"y ~ {plus(5)} + f + g",
        goal=10,
    ),
    Job(
        "`selectlambda`, 100,000 x 50, 100 values",
        partial(tables.numeric, 100_000, 50),
        lambda d: lambda: r.selectlambda("y ~ .", d, lambdas=GRID).min_mean,
        {
            "lm.ridge": R("lm.ridge(y ~ ., d, lambda = 1:100 / 5); NULL", "library(MASS)"),
            "cv.glmnet": R(
                "cv.glmnet(X[, -1], y, alpha = 0, nfolds = 5); NULL", f"library(glmnet); {R_MATRIX}"
            ),
            "RidgeCV": in_matrix_form(discarded(ridge_cv)),
        },
        10,
    ),
    Job(
        "`step`, 10,000 x 30",
        partial(tables.half_noise, 10_000, 30),
        lambda d: lambda: r.step(r.lm("y ~ .", d), trace=0).coefficients,
        {"R": R("coef(step(lm(y ~ ., d), trace = 0))")},
        20,
    ),
    Job(
        "`gradient_descent`, 200,000 x 10, 100 epochs",
        partial(tables.numeric, 200_000, 10),
        lambda d: lambda: r.gradient_descent("y ~ .", d, epochs=100).coefficients,
        {"SGDRegressor": in_matrix_form(sgd)},
    ),
]

WIDER = [
    fitting(
        "60 rows, two factors crossed",
        partial(tables.with_factors, 60, 1, f=2, g=3),
        "y ~ f * g",
        only_r=True,
    ),
    fitting("mtcars, two numbers crossed", MTCARS, "mpg ~ wt * hp", only_r=True),
    fitting("cars, one predictor", partial(r.data, "cars"), "dist ~ speed", only_r=True),
    fitting("mtcars, a factor and an interaction", MTCARS, MIXED, only_r=True),
    fitting(
        "cars, `poly` and `ns`",
        partial(r.data, "cars"),
        "dist ~ poly(speed, 2) + ns(log(speed), 3)",
        only_r=True,
    ),
    fitting("3,000 x 8", partial(tables.numeric, 3_000, 8), "y ~ .", f"y ~ {plus(8)}"),
    fitting("5,000 x 600", partial(tables.numeric, 5_000, 600), "y ~ .", only_r=True),
    fitting(
        "weights, 300,000 x 12",
        partial(tables.weighted, 300_000, 12),
        f"y ~ {plus(12)}",
        weights="w",
    ),
    fitting(
        "missing values, 300,000 x 12", partial(tables.with_gaps, 300_000, 12), f"y ~ {plus(12)}"
    ),
    fitting(
        "nearly collinear, 300,000 x 12", partial(tables.collinear, 300_000, 12), f"y ~ {plus(12)}"
    ),
    fitting(
        "interactions, 150,000 rows",
        partial(tables.with_factors, 150_000, 4, f=4, g=15),
        "y ~ x1 * g + x2 * x3 * x4 + f * g",
    ),
    fitting(
        "`poly` and splines, 250,000 rows",
        partial(tables.numeric, 250_000, 3),
        "y ~ poly(x1, 5) + bs(x2, df = 7) + ns(x3, df = 5)",
        only_r=True,
    ),
    Job("Polars input, 300,000 x 12", LARGE, on_polars, {"polars-ols": polars_ols}),
    *(
        Job(
            f"matrix form, {rows:,} x {width}",
            partial(tables.numeric, rows, width),
            in_matrix_form(lambda y, x: estimates(r.linreg(y, x))),
            {
                "R": R("coef(summary(lm(y ~ 0 + X)))[, 1:2]", R_MATRIX),
                "statsmodels": in_matrix_form(statsmodels_ols),
            },
        )
        for rows, width in ((40, 6), (300_000, 12))
    ),
    Job(
        "wide ridge, 200 x 20,000",
        partial(tables.numeric, 200, 20_000),
        in_matrix_form(lambda y, x: r.linreg(y, x, ridge=5).coefficients),
        {
            "Ridge": in_matrix_form(ridge),
            "lm.ridge": R("lm.ridge(y ~ 0 + X, lambda = 5); NULL", f"library(MASS); {R_MATRIX}"),
        },
    ),
    *(
        Job(
            f"leave-one-out, {rows:,} x {width}, 100 values",
            partial(tables.numeric, rows, width),
            in_matrix_form(lambda y, x: r.selectlambda(y, x, lambdas=GRID, folds="loo").min_mean),
            {"RidgeCV": in_matrix_form(ridge_cv)},
        )
        for rows, width in ((60, 8), (50_000, 30))
    ),
    Job(
        "`step`, mtcars",
        MTCARS,
        lambda d: lambda: r.step(r.lm("mpg ~ .", d), trace=0).coefficients,
        {"R": R("coef(step(lm(mpg ~ ., d), trace = 0))")},
    ),
    of_fit(
        "print a summary, mtcars",
        MTCARS,
        CARS,
        discarded(lambda fit, _: str(r.summary(fit))),
        R("capture.output(summary(fit)); NULL"),
        discarded(lambda fit, _: str(fit.summary())),
    ),
    of_fit(
        "predict one row, with a factor", MTCARS, MIXED, r.predict, R("predict(fit, new)"), rows=1
    ),
    of_fit("`confint`, mtcars", MTCARS, CARS, lambda fit, _: r.confint(fit), R("confint(fit)")),
    of_fit("`anova`, mtcars", MTCARS, CARS, lambda fit, _: r.anova(fit), R("anova(fit)")),
    of_fit("`drop1`, mtcars", MTCARS, CARS, lambda fit, _: r.drop1(fit), R("drop1(fit)")),
    of_fit("`vif`, mtcars", MTCARS, CARS, lambda fit, _: r.vif(fit), R("vif(fit)", "library(car)")),
    *(
        job
        for size, table, formula in (
            ("mtcars", MTCARS, CARS),
            ("300,000 x 12", LARGE, f"y ~ {plus(12)}"),
        )
        for job in (
            of_fit(
                f"intervals, {size}",
                table,
                formula,
                partial(r.predict, interval="prediction"),
                R_INTERVALS,
            ),
            of_fit(
                f"diagnostics, {size}",
                table,
                formula,
                diagnostics,
                R_DIAGNOSTICS,
                statsmodels_diagnostics,
            ),
            of_fit(
                f"HC3 errors, {size}",
                table,
                formula,
                lambda fit, _: np.diag(r.vcovHC(fit)) ** 0.5,
                R_HC3,
                lambda fit, _: fit.model.fit(cov_type="HC3").bse,
            ),
        )
    ),
    Job(
        "`import rlinreg`",
        MTCARS,
        importing("rlinreg"),
        {
            "its dependencies": importing("pandas, patsy, scipy.linalg, scipy.special"),
            "statsmodels": importing("statsmodels.formula.api"),
        },
        0.8,
    ),
]
