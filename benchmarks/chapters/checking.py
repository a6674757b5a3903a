"""Each check of a least-squares fit beside R, on a course's data and on 300,000 rows."""

from functools import partial

import matplotlib.pyplot as plt

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import Use
from benchmarks.job import Job, MakeTable, R, of_fit

_PACKAGES = "suppressMessages({library(car); library(lmtest); library(sandwich); library(MASS)})"


def _rendered(draw: Use) -> Use:
    """Both sides paint their pixels."""

    def render(fit, table):
        draw(fit, table)
        plt.gcf().canvas.draw()
        plt.close("all")

    return render


def _normal_plot(fit, _):
    residuals = r.resid(fit)
    r.qqnorm(residuals)
    r.qqline(residuals)


# Our call of a fit and its table, and R's.
_NUMBERS: dict[str, tuple[Use, str]] = {
    "shapiro_test": (
        lambda fit, _: r.shapiro_test(r.resid(fit).iloc[:5000]).statistic,
        "shapiro.test(head(resid(fit), 5000))$statistic",
    ),
    "dwtest": (lambda fit, _: r.dwtest(fit).p_value, "dwtest(fit)$p.value"),
    "bgtest": (lambda fit, _: r.bgtest(fit, 4).statistic, "bgtest(fit, 4)$statistic"),
    "resettest": (lambda fit, _: r.resettest(fit).statistic, "resettest(fit)$statistic"),
    "ncvTest": (lambda fit, _: r.ncvTest(fit).ChiSquare, "ncvTest(fit)$ChiSquare"),
    "outlierTest": (lambda fit, _: r.outlierTest(fit).rstudent, "outlierTest(fit)$rstudent"),
    "waldtest": (lambda fit, _: r.waldtest(fit, "x2")["F"][2], "waldtest(fit, 'x2')$F[2]"),
    "lrtest": (lambda fit, _: r.lrtest(fit, "x2")["Chisq"][2], "lrtest(fit, 'x2')$Chisq[2]"),
    "coefci": (lambda fit, _: r.coefci(fit, vcov=r.vcovHC), "coefci(fit, vcov. = vcovHC)"),
    "deltaMethod": (
        lambda fit, _: r.deltaMethod(fit, "x1 / x2")["SE"],
        "deltaMethod(fit, 'x1 / x2')$SE",
    ),
    "white_adjust": (
        lambda fit, _: r.linearHypothesis(fit, "x1 = x2", white_adjust="hc1")["F"][2],
        "linearHypothesis(fit, 'x1 = x2', white.adjust = 'hc1')$F[2]",
    ),
    "lm_influence": (lambda fit, _: r.lm_influence(fit).sigma, "lm.influence(fit)$sigma"),
    "influence_measures": (
        lambda fit, _: r.influence_measures(fit).infmat["cov.r"],
        "influence.measures(fit)$infmat[, 'cov.r']",
    ),
    "terms": (
        lambda fit, _: r.predict(fit, type="terms")["x1"],
        "predict(fit, type = 'terms')[, 'x1']",
    ),
    "partial residuals": (
        lambda fit, _: r.resid(fit, "partial")["x1"],
        "resid(fit, 'partial')[, 'x1']",
    ),
    "model_matrix": (
        lambda _, table: r.model_matrix("y ~ .", table)["x1"],
        "model.matrix(y ~ ., d)[, 'x1']",
    ),
    "model_frame": (lambda fit, _: r.model_frame(fit)["x1"], "model.frame(fit)$x1"),
    "stepAIC": (lambda fit, _: r.stepAIC(fit, trace=0).coef, "coef(stepAIC(fit, trace = 0))"),
}
_PLOTS: dict[str, tuple[Use, str]] = {
    "qqnorm": (_normal_plot, "qqnorm(resid(fit)); qqline(resid(fit))"),
    "termplot": (
        lambda fit, _: r.termplot(fit, terms=1, partial_resid=True, se=True),
        "termplot(fit, terms = 1, partial.resid = TRUE, se = TRUE)",
    ),
    "avPlots": (lambda fit, _: r.avPlots(fit, "~ x1"), "avPlots(fit, ~ x1)"),
    # R's loess would take hours on the large table.
    "crPlots": (
        lambda fit, _: r.crPlots(fit, "~ x1", smooth=False),
        "crPlots(fit, ~ x1, smooth = FALSE)",
    ),
}


def _jobs(size: str, table: MakeTable, formula: str) -> list[Job]:
    painted = {
        name: (_rendered(ours), f"{{png(tempfile()); {code}; dev.off(); NULL}}")
        for name, (ours, code) in _PLOTS.items()
    }
    return [
        of_fit(f"checking: `{name}`, {size}", table, formula, ours=ours, in_r=R(code, _PACKAGES))
        for name, (ours, code) in (_NUMBERS | painted).items()
    ]


JOBS = [
    *_jobs("50 x 4", partial(tables.numeric, 50, 4), f"y ~ {tables.plus(4)}"),
    *_jobs("300,000 x 12", partial(tables.numeric, 300_000, 12), f"y ~ {tables.plus(12)}"),
]
