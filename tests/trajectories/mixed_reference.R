# lme4's fit of each case in a CSV of case, person, age, value, covariate, score, slopes.
suppressMessages(library(lme4))
rows <- read.csv(commandArgs(TRUE)[1])
control <- lmerControl(
  optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9), check.nobs.vs.nRE = "ignore",
  check.conv.singular = "ignore", calc.derivs = FALSE
)
results <- lapply(split(rows, rows$case), function(d) {
  d$first <- ave(d$age, d$person, FUN = min)
  d$years <- d$age - d$first
  d$first <- d$first - 70
  base <- if (d$slopes[1]) value ~ first * years + covariate + (years | person)
          else value ~ first + years + covariate + (1 | person)
  without <- lmer(base, d, REML = FALSE, control = control)
  with <- lmer(update(base, . ~ . + score * years), d, REML = FALSE, control = control)
  r2 <- function(fit) {
    random <- VarCorr(fit)$person
    z <- cbind(1, d$years)[, seq_len(nrow(random)), drop = FALSE]
    fixed <- var(predict(fit, re.form = NA))
    fixed / (fixed + mean(rowSums((z %*% random) * z)) + sigma(fit)^2)
  }
  table <- coef(summary(with))
  average <- data.frame(first = 5, years = 3, score = 1, covariate = mean(d$covariate[d$years == 0]))
  data.frame(
    case = d$case[1], level = table["score", 1], level_se = table["score", 2],
    slope = table["years:score", 1], slope_se = table["years:score", 2], deviance = deviance(with),
    r2_full = r2(with), r2_base = r2(without), ratio_p = anova(without, with)[2, "Pr(>Chisq)"],
    predicted = predict(with, average, re.form = NA), singular = isSingular(with)
  )
})
write.csv(do.call(rbind, results), row.names = FALSE)
