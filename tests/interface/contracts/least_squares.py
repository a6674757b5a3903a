import contract as c

from rlinreg import lm

fit = lm
KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.SANDWICH
ANSWERS |= c.AUTOCORRELATION | c.MARGINAL_MEANS | {"summary", "glance", "anova", "hatvalues"}
ANSWERS |= c.DELETION | c.INFLUENCE | c.TERM_PLOTS | c.LIKELIHOOD | c.SELECTION | {"plot"}
ANSWERS |= {
    "boxcox",
    "summary_lm",
    "predict_lm",
    "bptest",
    "dwtest",
    "bgtest",
    "resettest",
    "ncvTest",
    "TukeyHSD",
    "model_tables",
}
