"""Fits of every model and many kinds of term, on a table that is the same everywhere."""

import datetime
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from rlinreg.models.gls.fit import gls
from rlinreg.models.gls.structures import corAR1, varIdent
from rlinreg.models.nls.fit import nls
from rlinreg.models.robust.fit import rlm


def table(size=96, start=0):
    """Its numbers come from whole-number arithmetic, so no library's version changes them."""
    at = np.arange(start, start + size)

    def uniform(step):
        return (at * at * step + at * 7919 + step) % 100_003 / 100_003

    def cycle(values, every=1):
        return [values[n // every % len(values)] for n in at]

    x, z, v = 1 + 4 * uniform(104_729), 2 * uniform(15_485_863) - 1, uniform(32_452_843)
    noise = uniform(49_979_687) - 0.5
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(at * 7919 % 2003, unit="h")
    columns = {
        "y": 3 + x - z + noise,
        "x": x,
        "z": z,
        "v": v,
        "instrument": x + uniform(86_028_121),
        "w": 0.5 + uniform(67_867_967),
        "n": np.floor(np.exp(1 + z + 3 * noise)).astype(int),
        "won": np.where(z + 3 * noise > 0, "yes", "no"),
        "k": cycle([1, 2, 100_000], 2),
        "g": cycle(["b", "a", "É"]),
        "h": pd.Categorical(cycle(["lo", "hi"], 5), ["lo", "none", "hi"]),
        "o": pd.Categorical(cycle(["S", "M", "L"], 7), ["S", "M", "L"], ordered=True),
        "flag": at % 5 < 2,
        "gappy": np.where(at % 11 == 3, np.nan, v),
        "unknown": cycle(["p", None, "q", "p", "q"]),
        "narrow": v.astype("float32"),
        "nullable": pd.array(at % 7, "Int64"),
        "price": [Decimal(int(n % 13)) / 4 for n in at],
        "band": pd.cut(v, [-1, 0.3, 0.6, 1]),
        "month": pd.Categorical(pd.to_datetime(cycle(["2024-01-01", "2024-02-01"], 3))),
        "quarter": pd.Categorical(pd.PeriodIndex(cycle(["2024Q1", "2024Q2"], 9), freq="Q")),
        "dose": pd.Categorical(cycle([0.5, 1.0, np.inf], 11)),
        "time": times,
        "zoned": times.tz_localize("UTC").tz_convert("Europe/Paris"),
        "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(n * 37 % 90)) for n in at],
        "wait": pd.to_timedelta(at * 13 % 17, unit="m"),
        "odd name": v * z,
        "firm": [f"firm {n % 8}" for n in at],
        "year": 2000 + at // 8,
        "visit": pd.Timestamp("2024-01-03") + pd.to_timedelta(at // 8 * 6, unit="W"),
        # The second Tuesday is a holiday.
        "trading_day": pd.bdate_range("2024-01-01", periods=at[-1] // 8 + 8).delete(6)[at // 8],
    }
    return pd.DataFrame(columns)


TABLE = table()
# The fitted rows' levels, with other numbers.
NEW = TABLE.iloc[8:32].assign(x=lambda rows: rows.x * 0.9 + 0.3, z=lambda rows: rows.z * 0.9)
SLOPES = ["x", "z", "v"]
FUNCTIONS = {"damp": lambda x, by=1: np.tanh(x / by), "exp": np.exp2}
ENV = FUNCTIONS | {
    "d": TABLE,
    "name": "x",
    "power": 2,
    "label": "a",
    "knots": np.array([2.0, 3.5]),
    "probs": [0.3, 0.6],
    "chosen": ["b", "É", "b"],
    "origin": pd.Timestamp("2024-02-01"),
    "coding": pd.DataFrame({"one": [1, 0, -1], "two": [1, -2, 1]}, ["É", "a", "b"]),
}

TERMS = {
    "arithmetic": "y ~ I(x^power) + I(z * 0.12345678901234567) + log(x, 2):v + `odd name`",
    "mathematics": "log(y) ~ sqrt(x) + pmin(z, 0) + atan2(z, x) + round(v, 1) + qlogis(x / 6)",
    "interactions": "y ~ x * g + h / z + o",
    "no_intercept": "y ~ 0 + g:h + flag",
    "nothing": "y ~ 0",
    "aliased": "y ~ x + I(2 * x) + z",
    "polynomials": "y ~ poly(x, 3) + poly(z, v, degree = 2) + poly(w, 2, raw = TRUE)",
    "splines": "y ~ ns(z, df = 3) + bs(x, knots = knots) + ns(v, knots = quantile(v, probs))",
    "scaling": "scale(y) ~ scale(x) + scale(cbind(z, v), center = FALSE)",
    "summaries": "y ~ I((x - mean(x)) / sd(x)) + I(z > median(z)) + I(v / max(v) - v[1])",
    "cuts": "y ~ cut(x, 3) + cut(z, c(-Inf, 0, Inf), labels = c('-', '+')) + cut(time, 'month')",
    "factors": "y ~ factor(k) + relevel(g, label) + droplevels(h) + factor(unknown, exclude=NULL)",
    "labels": "y ~ factor(k, labels = 'k') + ordered(g, c('É', 'a', 'b')) + interaction(h, flag)",
    "codings": "y ~ C(g, coding) + C(o, sum, 1) + C(factor(k), contr.treatment(3, base = 2))",
    "conditions": "y ~ I(g %in% chosen) + I(k %in% c(1, NA)) + I(o > 'S') + ifelse(z > 0, x, 0)",
    "conversions": "y ~ as.numeric(o) + as.character(k) + as.integer(flag) + is.na(gappy)",
    "numbers": "y ~ gappy + narrow + nullable + price",
    "categories": "y ~ band + month + quarter + dose",
    "times": "y ~ zoned + day + wait + I(time > origin)",
    "time_functions": "y ~ difftime(time, origin, units = 'days') + I(zoned > '2024-02-01')",
    "offsets": "y ~ z + offset(2 * x)",
    "references": "d$y ~ get(name) + d[['z']] + I(d[, 4]^2)",
    "own_functions": "y ~ damp(x, by = 3) + exp(z)",
}


def _design(rows):
    return np.column_stack([np.ones(len(rows)), rows[SLOPES]])


def _timed(rows):
    return rows[["x", "time"]]


FITS = {name: partial(r.lm, formula, TABLE, env=ENV) for name, formula in TERMS.items()} | {
    "dot": partial(r.lm, "y ~ . - v", TABLE[["y", *SLOPES, "g"]]),
    "arguments": partial(
        r.lm,
        "y ~ gappy + g + o",
        TABLE,
        "x > 1.2",
        "w",
        "exclude",
        offset="z",
        contrasts={"g": ENV["coding"], "o": "contr.helmert"},
    ),
    "mlm": partial(r.lm, "cbind(y, log(x)) ~ z + I(2 * z) + g", TABLE, weights="w"),
    "aov": partial(r.aov, "y ~ g * h", TABLE),
    "linreg": partial(r.linreg, "y ~ x + g", TABLE),
    "linreg_matrix": partial(r.linreg, TABLE[["y"]], _design(TABLE)),
    "ridge": partial(r.linreg, "y ~ x + g", TABLE, 2.5, standardize=True),
    "ridge_matrix": partial(r.linreg, TABLE.y, _timed(TABLE), 1, intercept=False),
    "ridge_wide": partial(r.linreg, "y ~ (x + z + v + w)^3", TABLE.head(8), 0.1),
    "lm_ridge": partial(r.lm_ridge, "y ~ x + z + g", TABLE, [0, 1, 10]),
    "lm_ridge_one": partial(r.lm_ridge, "y ~ 0 + x + z", TABLE, 2),
    "gradient_descent": partial(r.gradient_descent, "y ~ x + z", TABLE),
    "step": lambda: r.step(r.lm("y ~ x + z + gappy + g", TABLE.dropna()), trace=0),
    "logistic": partial(r.glm, "won ~ z + g", r.binomial, TABLE, control={"maxit": 40}),
    "probit": partial(r.glm, "cbind(n, 3) ~ z", r.binomial("probit"), TABLE, start=[0, 0]),
    "poisson": partial(r.glm, "n ~ ns(z, 2) + offset(log(w))", "quasipoisson", TABLE),
    "quasi": partial(r.glm, "y ~ x", r.quasi("mu^0.25", "mu"), TABLE),
    "negative_binomial": partial(r.glm, "n ~ z", r.negative_binomial(2), TABLE),
    "glm_full_rank": partial(r.glm, "n ~ unclass(o) + g", "poisson", TABLE, singular_ok=False),
    "glm_nb": partial(r.glm_nb, "n ~ z + h", TABLE),
    "ivreg": partial(r.ivreg, "y ~ x + g | poly(instrument, 2) + g", TABLE),
    "gam": partial(r.gam, 'n ~ g + s(x, bs = "cr", k = 5) + te(z, v, k = 3)', r.poisson, TABLE),
    "nls": partial(nls, "y ~ a[g] + b * x / 2", TABLE, {"a": [0, 0, 0], "b": 1}, lower=-1e3),
    "rlm": partial(rlm, "y ~ x + g", TABLE, "w", psi="psi.bisquare", c=4, init=[3, 1, 0, 0]),
    "multinom": partial(r.multinom, "o ~ x + h", TABLE, "w"),
    "polr": partial(r.polr, "o ~ x + g + offset(z)", TABLE, method="probit"),
    "gls": partial(gls, "y ~ x + g", TABLE, corAR1(form="~ year | firm"), varIdent(form="~ 1 | g")),
    "aovlist": partial(r.aov, "y ~ x + g + Error(factor(firm))", TABLE),
    "glmer": partial(r.glmer, "won ~ x + g + (1 | firm)", TABLE, r.binomial("probit"), nAGQ=5),
    "lmer": partial(r.lmer, "y ~ x + g + (z | firm) + (1 | k:h)", TABLE, weights="w"),
    "plm": partial(r.plm, "y ~ x + lag(z)", TABLE, index=["firm", "year"]),
    "plm_twoways": partial(r.plm, "y ~ x", TABLE[3:], effect="twoways", index=["firm", "year"]),
    "plm_random": partial(r.plm, "I(y + k / 1e5) ~ x", TABLE, model="random", index="k"),
    "plm_six_weeks": partial(r.plm, "y ~ x + lag(z)", TABLE, index=["firm", "visit"]),
    "plm_business_days": partial(r.plm, "y ~ x + lag(z)", TABLE, index=["firm", "trading_day"]),
    "glmnet": partial(r.glmnet, "n ~ x + z + g", TABLE, "poisson", nlambda=5),
    "glmnet_matrix": partial(r.glmnet, TABLE[SLOPES], TABLE.won, "binomial", lambda_=[0.1, 0.01]),
    "cv_glmnet": partial(
        r.cv_glmnet, "y ~ x + z + v", TABLE, foldid="k", nlambda=8, penalty_factor={"v": np.inf}
    ),
    "regsubsets": partial(r.regsubsets, "y ~ x + z + v + g", TABLE, nbest=2, force_in="v"),
    "regsubsets_wide": partial(r.regsubsets, "y ~ (x + z + v + w)^2", TABLE.head(9), nvmax=3),
    "pcr": partial(r.pcr, "y ~ x + z + g", 3, TABLE, scale=True, validation="CV"),
    "plsr": partial(r.plsr, "y ~ 0 + x + z + v", 2, TABLE),
}
_MATRICES = {
    "linreg_matrix": _design,
    "ridge_matrix": _timed,
    "glmnet_matrix": lambda rows: rows[SLOPES],
}
# Only the saved calendar tells that a visit was skipped, and that the holiday is no gap.
_NEW_ROWS = {
    "plm_six_weeks": TABLE[TABLE.year.isin([2001, 2003, 2005, 2006])],
    "plm_business_days": TABLE[TABLE.year.isin([2004, 2005, 2006, 2008])],
}
_ON_RESPONSE_SCALE = ("logistic", "probit", "poisson", "quasi", "negative_binomial", "glm_nb")


def predictions(name, fit):
    """For the new rows, with intervals if the model has them."""
    new = _MATRICES.get(name, lambda rows: rows)(_NEW_ROWS.get(name, NEW))
    if name == "aovlist":
        return r.model_matrix(fit, new)
    if name in ("multinom", "polr"):
        return r.predict(fit, new, type="probs")
    if name in _ON_RESPONSE_SCALE:
        return r.predict(fit, new, type="response", interval="confidence")
    if name in (*TERMS, "dot", "aov", "linreg", "linreg_matrix", "step"):
        return r.predict(fit, new, interval="prediction")
    return r.predict(fit, new)
