"""Well-known R functions that rlinreg lacks, and where Python has them."""

import dis
import inspect

MIXED_MODELS = "lmer() and glmer() fit those"
_PACKAGES = {
    "lme": 'Use lmer, in which random = ~ x | g goes in the formula, as in "y ~ x + (x | g)"',
    "bam": "Use gam, which is as quick on large data",
    "vis_gam": "plot(fit) draws the contours of a smooth of two variables",
    "gamm gamm4": "Use gam for smooths, or lmer and gls with ns(x, df = 4) for correlated rows",
    "nb": "Give gam family=negative_binomial(theta), with the theta of a fit by glm_nb",
    "glmmTMB glmmPQL gamlss": "Use glmer for random effects, and glm_nb for overdispersed counts",
    "bootMer": 'Write confint(fit, method="boot") of a fit by lmer',
    "rq": "statsmodels has it: statsmodels.formula.api.quantreg",
    "corARMA corCAR1 corSymm varComb varConstPower": "gls takes corAR1, corCompSymm, varIdent, "
    "varPower, varExp and varFixed",
    "SSfpl SSgompertz SSweibull SSbiexp": "Write the curve out in nls(), and give it start=",
    "smooth_spline": "SciPy has it: scipy.interpolate.make_smoothing_spline",
    "zeroinfl hurdle testZeroInflation": "statsmodels has models of counts with many zeros, in "
    "statsmodels.discrete",
    "geeglm": "statsmodels has it: statsmodels.formula.api.gee",
    "manova": "statsmodels has it: statsmodels.api.MANOVA",
    "coxph survfit survreg": "lifelines has survival models",
    "arima dynlm VAR": "statsmodels has time series, in statsmodels.tsa",
    "feols fepois": "pyfixest has it. For one or two sets of effects, there is plm here",
    "prcomp princomp": "scikit-learn has it: sklearn.decomposition.PCA",
    "lda qda": "scikit-learn has it, in sklearn.discriminant_analysis",
    "knn": "scikit-learn has it: sklearn.neighbors.KNeighborsClassifier",
    "rpart tree": "scikit-learn has it, in sklearn.tree",
    "randomForest gbm": "scikit-learn has it, in sklearn.ensemble",
    "svm": "scikit-learn has it, in sklearn.svm",
    "kmeans": "scikit-learn has it: sklearn.cluster.KMeans",
    "hclust": "SciPy has it: scipy.cluster.hierarchy.linkage",
    "boot": "SciPy has it: scipy.stats.bootstrap",
    "mcnemar_test": "statsmodels has it: statsmodels.stats.contingency_tables.mcnemar",
    "friedman_test": "SciPy has it: scipy.stats.friedmanchisquare",
    "mahalanobis": "SciPy has its square root: scipy.spatial.distance.mahalanobis",
    "density": "SciPy has it, with another bandwidth: scipy.stats.gaussian_kde",
    "tapply aggregate": 'pandas has it: d.groupby("g")["y"].mean()',
    "par layout": "Make the panels with matplotlib's plt.subplots(), and pass each plot ax=",
    "legend": "Give lines, points or abline a label=, and call .legend() of the plot's Axes",
    "text segments arrows": "The Axes that a plot returns has .text(), .plot() and .errorbar()",
    "title axis mtext": "The Axes that a plot returns has .set_title() and .set_xticks()",
    "rainbow palette": "The numbers 1 to 8 are R's colours, and col= takes a factor",
    "ggplot qplot": "plotnine has ggplot2's grammar",
    "coplot xyplot": "seaborn draws a panel for each group, with relplot and lmplot",
    "matplot matlines curve": "Call lines(x, y) for each curve",
    "barplot": "Write plot(table(x)), or use pandas' .plot.bar()",
    "mosaicplot spineplot": "Write table(x, y).plot.bar(stacked=True)",
    "dotchart": "Write plot(x), which draws each value against its position",
    "stripchart": 'Write boxplot("y ~ g", d), and then points("y ~ factor(g)", d)',
    "gray grey": 'A share in text, such as "0.5", is a grey: pass shares.astype(str)',
    "qqplot": 'For a distribution, write qqPlot(x, "chisq", df=3)',
    "effect Effect allEffects plotmeans estimate_means": 'Write emmeans(fit, "g"), and plot() of '
    "that",
    "estimate_contrasts": 'Write pairs(emmeans(fit, "g"))',
    "visreg ggpredict plot_model": 'Write emmip(fit, "g ~ x", type="response", CIs=True), or '
    "termplot(fit, se=True, partial_resid=True)",
    "estimate_expectation estimate_prediction estimate_relation": "Write predict(fit, newdata, "
    'interval="confidence"), or for lm "prediction"',
    "hypotheses": 'Write linearHypothesis(fit, "a = b"), or deltaMethod(fit, "a / b")',
    "parameters model_parameters": "Write tidy(fit, conf_int=True)",
    "modelplot compare_parameters": "Write coefplot(fit), or coefplot([fit, other])",
    "r2 compare_performance compare_models": "Write glance(fit), or AIC(fit, other)",
    "dredge": "Use step, or regsubsets for every subset of a linear model",
    "check_model resid_panel simulateResiduals binnedplot": "plot(fit) draws the residuals",
    "check_overdispersion testDispersion dispersiontest": "Refit with family=quasipoisson or "
    "quasibinomial, and see if the summary's dispersion is far above 1",
    "modelsummary texreg screenreg tbl_regression tab_model": "Use stargazer",
    "xtable kable": "Write stargazer(tidy(fit), summary=False)",
    "simulate pp_check check_predictions": "Draw around fitted(fit) with NumPy's default_rng(), "
    "as in rng.normal(fitted(fit), sigma(fit)) or rng.poisson(fitted(fit))",
    "rnorm runif rbinom rpois rexp rt rchisq sample set_seed": "NumPy draws random numbers, though "
    "not R's: numpy.random.default_rng(seed) has .normal(), .uniform(), .choice() and the rest",
    "log log10 exp sqrt mean median quantile diff cumsum": "NumPy has it under the same name",
    "seq rep cbind": "Outside quotes, use numpy.linspace, numpy.repeat and numpy.column_stack",
    "order sort": 'Sort the table with d.sort_values("x"). numpy.argsort counts from 0',
    "factor as_factor relevel levels nlevels": "A factor is a pandas.Categorical, whose levels are "
    'its categories. Inside quotes, write factor(g) and relevel(g, "b") as in R',
    "poly ns bs scale cut offset": 'It works inside quotes, as in "y ~ poly(x, 2) + scale(z)"',
    "sim simulate_parameters": "Draw with numpy.random.default_rng().multivariate_normal("
    "coef(fit), vcov(fit), 1000)",
    "expand_grid": "Write pandas.MultiIndex.from_product([a, b], names=...).to_frame(index=False)",
    "read_csv read_table read_delim": "pandas has it: pandas.read_csv",
    "readRDS": "The rdata package has read_rds. For a fit that save() wrote, use load()",
    "data_frame head subset merge na_omit": "A pandas.DataFrame has .head(), .query(), .merge() "
    "and .dropna()",
    "xtabs ftable prop_table addmargins": "pandas.crosstab has it, with normalize= and margins=",
    "contrasts": "Pass contrasts= to the fit, and see a coding with contr_treatment(levels)",
}
ELSEWHERE = {name: advice for names, advice in _PACKAGES.items() for name in names.split()}
# Calls in a formula that ask for another kind of model, so that no column can stand for them.
SPECIAL_TERMS = {
    "Error": "the strata of aov(). With any other function, use lmer() and (1 | subject)",
    "Surv": f"a survival time, which rlinreg does not fit; {ELSEWHERE['coxph']}",
    **dict.fromkeys(
        ["s", "te", "ti", "lo"],
        "a smooth, which only gam() fits. For a spline of fixed degrees of freedom, write "
        "ns(x, df = 4)",
    ),
}


def absence(name: str) -> str:
    """Why rlinreg lacks this name. Its `__getattr__` calls this."""
    message = f"module 'rlinreg' has no attribute {name!r}"
    if name not in ELSEWHERE:
        return message
    advice = f"R's {name} is not included. {ELSEWHERE[name]}."
    # `from rlinreg import name` would discard an AttributeError, and the advice with it.
    asker = inspect.stack(context=0)[2].frame
    if dis.opname[asker.f_code.co_code[asker.f_lasti]] == "IMPORT_FROM":
        raise ImportError(advice, name="rlinreg")
    return f"{message}. {advice}"
