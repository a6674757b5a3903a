"""The tables and plots of a path, and of its cross-validation."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.broom.tidy import tidy
from rlinreg.errors import RlinregError
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import deviance, glance, nobs, plot
from rlinreg.models.glmnet.fit import GlmnetFit, PathModel
from rlinreg.models.glmnet.validation import GlmnetValidation
from rlinreg.plots.paths import draw_profiles, draw_scores

register(nobs, PathModel)(lambda fit: fit.path.observations)
register(deviance, GlmnetFit)(lambda fit: (1 - fit.dev_ratio) * fit.nulldev)


@register(tidy, GlmnetFit)
def _tidy_path(x: GlmnetFit, return_zeros: bool = False) -> pd.DataFrame:
    path = x.path
    terms, steps = ((path.coefficients != 0) | checks.flag("return_zeros", return_zeros)).nonzero()
    return pd.DataFrame(
        {
            "term": x.design.names[terms].tolist(),
            "step": steps + 1,
            "estimate": path.coefficients[terms, steps],
            "lambda": path.lambdas[steps],
            "dev.ratio": path.explained[steps],
        }
    )


@register(tidy, GlmnetValidation)
def _tidy_validation(x: GlmnetValidation) -> pd.DataFrame:
    names = "lambda", "estimate", "std.error", "conf.low", "conf.high", "nzero"
    columns = x.lambda_, x.cvm, x.cvsd, x.cvlo, x.cvup, x.nonzero_counts()
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


@register(glance, GlmnetFit)
def _glance_path(fit: GlmnetFit) -> pd.DataFrame:
    return pd.DataFrame([{"nulldev": fit.nulldev, "nobs": fit.nobs}])


@register(glance, GlmnetValidation)
def _glance_validation(fit: GlmnetValidation) -> pd.DataFrame:
    row = {"lambda.min": fit.lambda_min, "lambda.1se": fit.lambda_1se, "nobs": nobs(fit)}
    return pd.DataFrame([row])


@register(plot, GlmnetFit)
def _plot_path(
    x: GlmnetFit,
    xvar: str = "lambda",
    label: bool = False,
    sign_lambda: int = -1,
    *,
    main: str = "",
    xlab: str | None = None,
    ylab: str = "Coefficients",
    ax: Any = None,
    **style: Any,
) -> Any:
    slopes, kind = x.path.coefficients[1:], checks.choice("xvar", xvar, ("lambda", "norm", "dev"))
    if kind == "lambda":
        places, title = _log_axis(x.lambda_, sign_lambda)
    elif kind == "norm":
        places, title = np.abs(slopes).sum(axis=0), "L1 Norm"
    else:
        places, title = x.dev_ratio, "Fraction Deviance Explained"
    used = np.flatnonzero(slopes.any(axis=1))
    names = list(x.design.names[1:][used]) if checks.flag("label", label) else []
    labels = str(title if xlab is None else xlab), str(ylab)
    return draw_profiles(places, slopes[used].T, names, x.df, labels, str(main), style, ax)


@register(plot, GlmnetValidation)
def _plot_validation(
    x: GlmnetValidation,
    sign_lambda: int = -1,
    *,
    main: str = "",
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Any = None,
) -> Any:
    places, title = _log_axis(x.lambda_, sign_lambda)
    marks = dict(zip(("lambda.min", "lambda.1se"), places[x.index["Lambda"] - 1], strict=True))
    labels = str(title if xlab is None else xlab), str(x.name if ylab is None else ylab)
    return draw_scores(places, x.cvm, x.cvsd, marks, x.nonzero_counts(), labels, str(main), ax)


def _log_axis(lambdas: Floats, sign: Any) -> tuple[Floats, str]:
    if isinstance(sign, bool) or not np.isscalar(sign) or sign not in (1, -1):
        raise checks.refusal("sign_lambda", "1 or -1", sign)
    if not lambdas.any():
        raise RlinregError("lambda is only 0, which has no place on a log axis.")
    logs = np.log(np.where(lambdas > 0, lambdas, np.nan))
    return (logs, "Log(λ)") if sign == 1 else (-logs, "-Log(λ)")
