"""Well-known R functions that rlinreg lacks, and where Python has them."""

MIXED_MODELS = "statsmodels has mixed models: statsmodels.formula.api.mixedlm"
_PACKAGES = {
    "lmer lme ranef VarCorr": MIXED_MODELS,
    "glmer": "statsmodels has statsmodels.api.BinomialBayesMixedGLM and PoissonBayesMixedGLM",
    "gam": "pygam has it, as has statsmodels: statsmodels.api.GLMGam",
    "rq": "statsmodels has it: statsmodels.formula.api.quantreg",
    "gls": "statsmodels has it: statsmodels.api.GLS",
    "nls": "SciPy has it: scipy.optimize.curve_fit",
    "loess lowess": "scikit-misc has loess, and statsmodels has lowess",
    "smooth_spline": "SciPy has it: scipy.interpolate.make_smoothing_spline",
    "multinom": "statsmodels has it: statsmodels.formula.api.mnlogit",
    "polr": "statsmodels has it: statsmodels.miscmodels.ordinal_model.OrderedModel",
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
}
ELSEWHERE = {name: advice for names, advice in _PACKAGES.items() for name in names.split()}
# Calls in a formula that ask for another kind of model, so that no column can stand for them.
SPECIAL_TERMS = {
    "Error": f"a random effect of a mixed model, which rlinreg does not fit; {MIXED_MODELS}",
    "Surv": f"a survival time, which rlinreg does not fit; {ELSEWHERE['coxph']}",
    **dict.fromkeys(
        ["s", "te", "ti", "lo"],
        f"a smooth of a GAM, which rlinreg does not fit; {ELSEWHERE['gam']}. For a spline of fixed "
        "degrees of freedom, write ns(x, df = 4)",
    ),
}


def absence(name: str) -> str:
    message = f"module 'rlinreg' has no attribute {name!r}"
    if name in ELSEWHERE:
        return f"{message}. R's {name.replace('_', '.')} is not included. {ELSEWHERE[name]}."
    return message
