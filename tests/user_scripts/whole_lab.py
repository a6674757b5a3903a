"""A lab from the data to its table, as the vignettes write it."""

import numpy as np

import rlinreg as r

cars = r.data("mtcars")
fit = r.lm("mpg ~ wt + factor(cyl)", data=cars)
result = r.summary(fit)
print(round(result.r_squared, 3), result.coefficients.loc["wt", "Estimate"], result.sigma**2)
print(r.confint(fit, level=0.9).round(2), r.coef(fit)["wt"], fit.coefficients.round(2))
bands = r.predict(fit, {"wt": [3], "cyl": [6]}, interval="prediction")
print(bands["upr"] - bands["lwr"], r.predict(fit, cars, se_fit=True).se_fit.max())
smaller = r.update(fit, ". ~ . - wt")
print(r.anova(smaller, fit)["Pr(>F)"].iloc[1], r.AIC(fit) < r.AIC(smaller), r.AIC(fit, smaller))
print(r.summary(smaller).adj_r_squared, r.drop1(fit, test="F"), r.vif(fit))
best = r.step(r.lm("mpg ~ .", cars), trace=0, k=np.log(r.nobs(fit)))
print(r.formula(best), best.anova, r.cooks_distance(best).idxmax(), r.hatvalues(best).sum())
print(r.bptest(fit).p_value < 0.05, r.shapiro_test(r.resid(fit)).p_value, r.outlierTest(fit))
print(r.coeftest(fit, vcov=r.vcovHC(fit, type="HC1")), np.sqrt(np.diag(r.vcovCL(fit, "~gear"))))
print(r.linearHypothesis(fit, "wt = -3"), r.tidy(fit, conf_int=True)["estimate"], r.glance(fit))
r.plot(fit, which=[1, 2])

logistic = r.glm("am ~ wt", family=r.binomial, data=cars)
chances = r.predict(logistic, type="response")
print(((chances > 0.5) == cars["am"]).mean(), np.exp(r.coef(logistic)), logistic.deviance)
print(r.anova(logistic, test="Chisq"), r.cv_glm(cars, logistic, K=4, seed=1).delta[0])
counts = r.glm_nb("breaks ~ wool + tension", r.data("warpbreaks"))
means = r.emmeans(counts, "tension", type="response")
print(counts.theta, r.pairs(means, adjust="holm"), r.confint(means), r.summary(means)["response"])
print(r.TukeyHSD(r.aov("weight ~ group", r.data("PlantGrowth")))["group"], r.Anova(counts, type=2))

lasso = r.cv_glmnet("mpg ~ .", cars, alpha=1, seed=1)
print(lasso.lambda_min, r.coef(lasso, s="lambda.min"), r.predict(lasso, cars, s=lasso.lambda_1se))
search = r.regsubsets("mpg ~ .", data=cars, nvmax=5)
print(r.summary(search).bic.idxmin(), r.coef(search, 3))
components = r.pcr("mpg ~ .", data=cars, scale=True, validation="CV")
print(r.RMSEP(components), (r.predict(components, cars, ncomp=2) - cars["mpg"]).abs().mean())
chosen = r.selectlambda("mpg ~ wt + hp", cars)
print(r.linreg("mpg ~ wt + hp", cars, ridge=chosen.min_lambda).coefficients)
chosen.plot().set_title("Ridge")

instrumented = r.ivreg("mpg ~ wt | disp", data=cars)
print(instrumented.summary(vcov=r.sandwich, diagnostics=True).diagnostics)
within = r.plm("mpg ~ wt", cars, index="cyl", model="within")
print(r.fixef(within), r.summary(within, vcov=r.vcovHC).coefficients)
print(r.stargazer(fit, instrumented, within, type="text", keep_stat=["n", "rsq"]))

print(r.summary(smaller).adj_r_sqared)  # mistake
