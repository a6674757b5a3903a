"""Well-known R functions that rlinreg lacks, and where Python has them."""

MIXED_MODELS = "lmer() and glmer() fit those"
_PACKAGES = {
    "lme": 'Use lmer, in which random = ~ x | g goes in the formula, as in "y ~ x + (x | g)"',
    "bam": "Use gam, which is as quick on large data",
    "vis_gam": "plot(fit) draws the contours of a smooth of two variables",
    "rq": "statsmodels has it: statsmodels.formula.api.quantreg",
    "corARMA corCAR1 corSymm varComb varConstPower": "gls takes corAR1, corCompSymm, varIdent, "
    "varPower, varExp and varFixed",
    "SSfpl SSgompertz SSweibull SSbiexp": "Write the curve out in nls(), and give it start=",
    "smooth_spline": "SciPy has it: scipy.interpolate.make_smoothing_spline",
    "zeroinfl hurdle": "statsmodels has models of counts with many zeros, in statsmodels.discrete",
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
    "matplot matlines curve": "Call lines(x, y) for each curve",
    "barplot": "Write plot(table(x)), or use pandas' .plot.bar()",
    "stripchart": 'Write boxplot("y ~ g", d), and then points("y ~ factor(g)", d)',
    "gray grey": 'A share in text, such as "0.5", is a grey: pass shares.astype(str)',
    "qqplot": 'For a distribution, write qqPlot(x, "chisq", df=3)',
    "effect plotmeans": 'Write emmeans(fit, "g"), and plot() of that',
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
    message = f"module 'rlinreg' has no attribute {name!r}"
    if name in ELSEWHERE:
        return f"{message}. R's {name.replace('_', '.')} is not included. {ELSEWHERE[name]}."
    return message
