# Records mgcv's answers for test_against_r.py. Run it from the repository's root.
source("tests/recording.R")
suppressMessages(library(mgcv))

# A family is its name and any link, and weights are a column's name.
case <- function(formula, data = "airquality", ...) list(formula = formula, data = data, arguments = list(...))
reml <- function(...) case(..., method = "REML")
cases <- list(
  gcv = case("log(Ozone) ~ s(Temp) + s(Wind) + Solar.R"),
  reml = reml("log(Ozone) ~ s(Temp) + s(Wind) + Solar.R"),
  lanczos = reml("y ~ s(z, k = 12) + s(x)", "mixed"),
  cubic = reml('Ozone ~ s(Temp, bs = "cr", k = 6) + factor(Month)'),
  fixed = case("Ozone ~ s(Temp, k = 5, fx = TRUE) + s(Wind, sp = 0.1)"),
  given = case('Ozone ~ s(Temp, bs = "cr") + s(Wind)', sp = c(50, -1)),
  gamma = case("Ozone ~ s(Temp) + s(Wind)", gamma = 1.4),
  gamma_reml = reml("Ozone ~ s(Wind)", gamma = 1.4),
  known = case("Ozone ~ s(Wind)", scale = 600),
  weighted = reml("Ozone ~ s(Wind) + offset(Temp)", weights = "Day"),
  plane = reml("log(Ozone) ~ s(Temp, Wind)"),
  tensor = reml("log(Ozone) ~ te(Temp, Wind, k = c(4, 5))"),
  tensor_tp = reml('log(Ozone) ~ te(Temp, Wind, bs = "tp", k = 4)'),
  by_factor = reml("weight ~ Diet + s(Time, by = Diet, k = 5)", "ChickWeight"),
  by_number = reml("log(Ozone) ~ s(Wind) + s(Temp, by = Solar.R)"),
  by_ordered = reml("y ~ o + s(z) + s(z, by = o, k = 4)", "mixed"),
  parametric = case("mpg ~ wt + factor(cyl)", "mtcars"),
  poisson = case("Ozone ~ s(Wind, k = 6) + Temp", family = "poisson"),
  poisson_reml = reml("Ozone ~ s(Wind) + s(Temp)", family = "poisson"),
  quasi = reml("Ozone ~ s(Wind) + s(Temp)", family = "quasipoisson"),
  logit = reml("I(Ozone > 30) ~ s(Solar.R, k = 5) + Temp", family = "binomial"),
  probit = case("cbind(ncases, ncontrols) ~ s(as.numeric(agegp), k = 5) + alcgp", "esoph", family = c("binomial", "probit")),
  gamma_log = case("Ozone ~ s(Wind) + s(Temp)", family = c("Gamma", "log")),
  gamma_log_reml = reml("Ozone ~ s(Wind) + s(Temp)", family = c("Gamma", "log")),
  inverse_gaussian = reml("Volume ~ s(Girth)", "trees", family = c("inverse.gaussian", "log"))
)

tight <- gam.control(epsilon = 1e-11, mgcv.tol = 1e-12, newton = list(conv.tol = 1e-10))
answers <- lapply(names(cases), function(name) {
  case <- cases[[name]]
  d <- get(case$data)
  given <- case$arguments
  family <- if (is.null(given$family)) "gaussian" else given$family
  given$family <- do.call(family[1], as.list(family[-1]))
  if (!is.null(given$weights)) given$weights <- d[[given$weights]]
  fit <- do.call(gam, c(list(as.formula(case$formula), data = d, control = tight), given))
  s <- summary(fit)
  new <- head(d[complete.cases(d), ], 4)
  terms <- predict(fit, new, type = "terms", se.fit = TRUE)
  list(name = name, formula = case$formula, data = case$data, family = I(family),
       arguments = case$arguments[names(case$arguments) != "family"],
       score = unname(fit$gcv.ubre), scale = fit$sig2, AIC = AIC(fit), df = attr(logLik(fit), "df"),
       r_sq = s$r.sq, dev_expl = s$dev.expl, sp = I(as.numeric(fit$sp)), coef = I(abs(unname(coef(fit)))),
       p_table = s$p.table, s_table = s$s.table, labels = I(as.character(rownames(s$s.table))),
       means = do.call(cbind, predict(fit, new, type = "response", se.fit = TRUE)),
       terms = cbind(terms$fit, terms$se.fit), resid = head(unname(resid(fit)), 4),
       printouts = if (name %in% c("cubic", "logit", "parametric", "fixed"))
         c(printed(fit), printed(s), printed(anova(fit))))
})
write_answers(answers, "tests/models/gam/answers.jsonl")
