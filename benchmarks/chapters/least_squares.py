"""Least squares and ridge, over a range of shapes and functions."""

from functools import partial

import numpy as np

import rlinreg as r
from benchmarks import contenders, tables
from benchmarks.contenders import LAMBDAS, discarded, estimates, importing, on_arrays, on_table
from benchmarks.job import Job, MakeTable, R, fitting, of_fit
from benchmarks.tables import plus

CARS = partial(r.data, "cars")
MTCARS = partial(r.data, "mtcars")
LARGE = partial(tables.numeric, 300_000, 12)

MPG_ON_ALL = "mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb"
MPG_ON_MIXED = "mpg ~ wt * factor(cyl) + log(hp)"
Y_ON_TWELVE = f"y ~ {plus(12)}"
R_MATRIX = "y <- d$y; X <- cbind(1, as.matrix(d[names(d) != 'y']))"


def _matrix_form(rows: int, width: int) -> Job:
    return Job(
        f"matrix form, {rows:,} x {width}",
        partial(tables.numeric, rows, width),
        ours=on_arrays(lambda y, x: estimates(r.linreg(y, x))),
        peers={
            "R": R("coef(summary(lm(y ~ 0 + X)))[, 1:2]", R_MATRIX),
            "statsmodels": on_arrays(contenders.statsmodels_ols),
        },
    )


def _leave_one_out(rows: int, width: int) -> Job:
    return Job(
        f"leave-one-out, {rows:,} x {width}, 100 values",
        partial(tables.numeric, rows, width),
        ours=on_arrays(lambda y, x: r.selectlambda(y, x, lambdas=LAMBDAS, folds="loo").min_mean),
        peers={"RidgeCV": on_arrays(contenders.sklearn_ridge_cv)},
    )


def _step(size: str, table: MakeTable, formula: str) -> Job:
    return Job(
        f"`step`, {size}",
        table,
        ours=on_table(lambda d: r.step(r.lm(formula, d), trace=0).coefficients),
        peers={"R": R(f"coef(step(lm({formula}, d), trace = 0))")},
    )


def _table_of_mtcars(function: str, r_setup: str = "NULL") -> Job:
    """A function of a fit that has the same name here and in R."""
    ours = getattr(r, function)
    return of_fit(
        f"`{function}`, mtcars",
        MTCARS,
        MPG_ON_ALL,
        ours=lambda fit, _: ours(fit),
        in_r=R(f"{function}(fit)", r_setup),
    )


def _passes_over_rows(size: str, table: MakeTable, formula: str) -> list[Job]:
    return [
        of_fit(
            f"intervals, {size}",
            table,
            formula,
            ours=partial(r.predict, interval="prediction"),
            in_r=R("predict(fit, new, interval = 'prediction')"),
        ),
        of_fit(
            f"diagnostics, {size}",
            table,
            formula,
            ours=contenders.diagnostics,
            in_r=R("list(hatvalues(fit), rstandard(fit), cooks.distance(fit))"),
            statsmodels=contenders.statsmodels_diagnostics,
        ),
        of_fit(
            f"HC3 errors, {size}",
            table,
            formula,
            ours=lambda fit, _: np.diag(r.vcovHC(fit)) ** 0.5,
            in_r=R("sqrt(diag(vcovHC(fit)))", "library(sandwich)"),
            statsmodels=lambda fit, _: fit.model.fit(cov_type="HC3").bse,
        ),
    ]


JOBS = [
    fitting("mtcars, `mpg ~ .`", MTCARS, "mpg ~ .", spelled_out=MPG_ON_ALL),
    of_fit(
        "predict one row",
        MTCARS,
        MPG_ON_ALL,
        ours=r.predict,
        in_r=R("predict(fit, new)"),
        statsmodels=lambda fit, new: fit.predict(new),
        rows=1,
    ),
    fitting(
        "1,000,000 x 20",
        partial(tables.numeric, 1_000_000, 20),
        "y ~ .",
        spelled_out=f"y ~ {plus(20)}",
        more_peers={"polars-ols": contenders.polars_ols},
    ),
    fitting(
        "200,000 x 5, factors of 50 and 200 levels",
        partial(tables.with_factors, 200_000, 5, f=50, g=200),
        f"y ~ {plus(5)} + f + g",
    ),
    Job(
        "`selectlambda`, 100,000 x 50, 100 values",
        partial(tables.numeric, 100_000, 50),
        ours=on_table(lambda d: r.selectlambda("y ~ .", d, lambdas=LAMBDAS).min_mean),
        peers={
            "lm.ridge": R("lm.ridge(y ~ ., d, lambda = 1:100 / 5); NULL", "library(MASS)"),
            "cv.glmnet": R(
                "cv.glmnet(X[, -1], y, alpha = 0, nfolds = 5); NULL", f"library(glmnet); {R_MATRIX}"
            ),
            "RidgeCV": on_arrays(discarded(contenders.sklearn_ridge_cv)),
        },
    ),
    _step("10,000 x 30", partial(tables.half_noise, 10_000, 30), "y ~ ."),
    Job(
        "`gradient_descent`, 200,000 x 10, 100 epochs",
        partial(tables.numeric, 200_000, 10),
        ours=on_table(lambda d: r.gradient_descent("y ~ .", d, epochs=100).coefficients),
        peers={"SGDRegressor": on_arrays(contenders.sklearn_sgd)},
    ),
    # fixest absorbs the factor, and so estimates no error for its levels. R takes many minutes.
    Job(
        "250,000 x 3, a factor of 3,600 levels",
        partial(tables.with_factors, 250_000, 3, g=3600),
        ours=on_table(lambda d: estimates(r.lm(f"y ~ {plus(3)} + g", d))[1:4]),
        peers={
            "fixest, absorbed": R(
                f"coeftable(feols(y ~ {plus(3)} | g, d, 'iid', nthreads = threads))[, 1:2]",
                "library(fixest)",
            ),
            "LAPACK's factor and inverse": contenders.factor_and_inverse,
        },
    ),
    fitting(
        "60 rows, two factors crossed",
        partial(tables.with_factors, 60, 1, f=2, g=3),
        "y ~ f * g",
        only_r=True,
    ),
    fitting("mtcars, two numbers crossed", MTCARS, "mpg ~ wt * hp", only_r=True),
    fitting("cars, one predictor", CARS, "dist ~ speed", only_r=True),
    fitting("mtcars, a factor and an interaction", MTCARS, MPG_ON_MIXED, only_r=True),
    fitting(
        "cars, `poly` and `ns`", CARS, "dist ~ poly(speed, 2) + ns(log(speed), 3)", only_r=True
    ),
    fitting("3,000 x 8", partial(tables.numeric, 3_000, 8), "y ~ .", spelled_out=f"y ~ {plus(8)}"),
    fitting("5,000 x 600", partial(tables.numeric, 5_000, 600), "y ~ .", only_r=True),
    fitting(
        "weights, 300,000 x 12", partial(tables.weighted, 300_000, 12), Y_ON_TWELVE, weights="w"
    ),
    fitting("missing values, 300,000 x 12", partial(tables.with_gaps, 300_000, 12), Y_ON_TWELVE),
    fitting("nearly collinear, 300,000 x 12", partial(tables.collinear, 300_000, 12), Y_ON_TWELVE),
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
    Job(
        "Polars input, 300,000 x 12",
        LARGE,
        ours=contenders.lm_on_polars,
        peers={"polars-ols": contenders.polars_ols},
    ),
    _matrix_form(40, 6),
    _matrix_form(300_000, 12),
    Job(
        "wide ridge, 200 x 20,000",
        partial(tables.numeric, 200, 20_000),
        ours=on_arrays(lambda y, x: r.linreg(y, x, ridge=5).coefficients),
        peers={
            "Ridge": on_arrays(contenders.sklearn_ridge),
            "lm.ridge": R("lm.ridge(y ~ 0 + X, lambda = 5); NULL", f"library(MASS); {R_MATRIX}"),
        },
    ),
    _leave_one_out(60, 8),
    _leave_one_out(50_000, 30),
    _step("mtcars", MTCARS, "mpg ~ ."),
    of_fit(
        "print a summary, mtcars",
        MTCARS,
        MPG_ON_ALL,
        ours=discarded(lambda fit, _: str(r.summary(fit))),
        in_r=R("capture.output(summary(fit)); NULL"),
        statsmodels=discarded(lambda fit, _: str(fit.summary())),
    ),
    of_fit(
        "predict one row, with a factor",
        MTCARS,
        MPG_ON_MIXED,
        ours=r.predict,
        in_r=R("predict(fit, new)"),
        rows=1,
    ),
    _table_of_mtcars("confint"),
    _table_of_mtcars("anova"),
    _table_of_mtcars("drop1"),
    _table_of_mtcars("vif", r_setup="library(car)"),
    *_passes_over_rows("mtcars", MTCARS, MPG_ON_ALL),
    *_passes_over_rows("300,000 x 12", LARGE, Y_ON_TWELVE),
    Job(
        "`import rlinreg`",
        MTCARS,
        ours=importing("rlinreg"),
        peers={
            "its dependencies": importing("pandas, patsy, scipy.linalg, scipy.special"),
            "statsmodels": importing("statsmodels.formula.api"),
        },
    ),
]
