# Records mgcv's answers for test_against_r.py. Run it from the repository's root.
source("tests/recording.R")
suppressMessages(library(mgcv))

# The formula, the data, and the further arguments in R and then in Python.
reml <- c("method = 'REML'", "method='REML'")
family <- function(text, ...) paste0("family=", c(text, chartr(".", "_", text)), ", ", c(..., "", "")[1:2])
cases <- list(
  gcv = c("log(Ozone) ~ s(Temp) + s(Wind) + Solar.R", "airquality", "", ""),
  reml = c("log(Ozone) ~ s(Temp) + s(Wind) + Solar.R", "airquality", reml),
  lanczos = c("y ~ s(z, k = 12) + s(x)", "mixed", reml),
  cubic = c("Ozone ~ s(Temp, bs = \"cr\", k = 6) + factor(Month)", "airquality", reml),
  fixed = c("Ozone ~ s(Temp, k = 5, fx = TRUE) + s(Wind, sp = 0.1)", "airquality", "", ""),
  given = c("Ozone ~ s(Temp, bs = \"cr\") + s(Wind)", "airquality", "sp = c(50, -1)", "sp=[50, -1]"),
  gamma = c("Ozone ~ s(Temp) + s(Wind)", "airquality", "gamma = 1.4", "gamma=1.4"),
  gamma_reml = c("Ozone ~ s(Wind)", "airquality", paste0(reml, ", gamma=1.4")),
  known = c("Ozone ~ s(Wind)", "airquality", "scale = 600", "scale=600"),
  weighted = c("Ozone ~ s(Wind) + offset(Temp)", "airquality", paste0(reml, c(", weights = Day", ", weights='Day'"))),
  plane = c("log(Ozone) ~ s(Temp, Wind)", "airquality", reml),
  tensor = c("log(Ozone) ~ te(Temp, Wind, k = c(4, 5))", "airquality", reml),
  tensor_tp = c("log(Ozone) ~ te(Temp, Wind, bs = \"tp\", k = 4)", "airquality", reml),
  by_factor = c("weight ~ Diet + s(Time, by = Diet, k = 5)", "ChickWeight", reml),
  by_number = c("log(Ozone) ~ s(Wind) + s(Temp, by = Solar.R)", "airquality", reml),
  by_ordered = c("y ~ o + s(z) + s(z, by = o, k = 4)", "mixed", reml),
  parametric = c("mpg ~ wt + factor(cyl)", "mtcars", "", ""),
  poisson = c("Ozone ~ s(Wind, k = 6) + Temp", "airquality", family("poisson")),
  poisson_reml = c("Ozone ~ s(Wind) + s(Temp)", "airquality", family("poisson", reml)),
  quasi = c("Ozone ~ s(Wind) + s(Temp)", "airquality", family("quasipoisson", reml)),
  logit = c("I(Ozone > 30) ~ s(Solar.R, k = 5) + Temp", "airquality", family("binomial", reml)),
  probit = c("cbind(ncases, ncontrols) ~ s(as.numeric(agegp), k = 5) + alcgp", "esoph", family("binomial('probit')")),
  gamma_log = c("Ozone ~ s(Wind) + s(Temp)", "airquality", family("Gamma('log')")),
  gamma_log_reml = c("Ozone ~ s(Wind) + s(Temp)", "airquality", family("Gamma('log')", reml)),
  inverse_gaussian = c("Volume ~ s(Girth)", "trees", family("inverse.gaussian('log')", reml))
)

tight <- gam.control(epsilon = 1e-11, mgcv.tol = 1e-12, newton = list(conv.tol = 1e-10))
answers <- lapply(names(cases), function(name) {
  case <- cases[[name]]
  d <- get(case[2])
  fit <- eval(str2lang(sprintf("gam(%s, data = d, control = tight, %s)", case[1], sub(", $", "", case[3]))))
  s <- summary(fit)
  new <- head(d[complete.cases(d), ], 4)
  terms <- predict(fit, new, type = "terms", se.fit = TRUE)
  list(name = name, formula = case[1], data = case[2], arguments = case[4],
       score = unname(fit$gcv.ubre), scale = fit$sig2, AIC = AIC(fit), df = attr(logLik(fit), "df"),
       r_sq = s$r.sq, dev_expl = s$dev.expl, sp = I(as.numeric(fit$sp)), coef = I(abs(unname(coef(fit)))),
       p_table = s$p.table, s_table = s$s.table, labels = I(as.character(rownames(s$s.table))),
       means = do.call(cbind, predict(fit, new, type = "response", se.fit = TRUE)),
       terms = cbind(terms$fit, terms$se.fit), resid = head(unname(resid(fit)), 4),
       printouts = if (name %in% c("cubic", "logit", "parametric", "fixed"))
         c(printed(fit), printed(s), printed(anova(fit))))
})
write_answers(answers, "tests/models/gam/answers.jsonl")
