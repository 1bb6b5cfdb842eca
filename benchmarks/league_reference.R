# Each score's out-of-fold gain over the covariates, on the folds that it is given and on every core.
# usage: Rscript league_reference.R ROWS.csv METRIC CORES. Prints the seconds spent fitting, then the gains.
suppressMessages({library(survival); library(data.table)})
arguments <- commandArgs(TRUE)
d <- as.data.frame(fread(arguments[1]))
metric <- arguments[2]
terms <- grep("^x", names(d), value = TRUE)

judged <- function(score) {
  own <- d[c(terms, score, intersect(c("value", "entry", "exit", "fold", "family"), names(d)))]
  f <- function(y) reformulate(c(terms, score), y)
  for (k in unique(own$fold)) {
    rest <- own[own$fold != k, ]
    fit <- switch(metric, r2 = lm(f("value"), rest), auc = glm(f("value"), binomial, rest),
                  coxph(f("Surv(entry, exit, value)"), rest))
    own$risk[own$fold == k] <- predict(fit, own[own$fold == k, ])
  }
  switch(metric,
         r2 = 1 - sum((own$value - own$risk)^2) / sum((own$value - mean(own$value))^2),
         auc = concordance(value ~ risk + strata(fold), own, keepstrata = FALSE)$concordance,
         concordance(Surv(entry, exit, value) ~ risk + strata(fold), own, reverse = TRUE)$concordance)
}

scores <- grep("^score_", names(d), value = TRUE)
seconds <- system.time(
  gains <- unlist(parallel::mclapply(scores, judged, mc.cores = as.integer(arguments[3]))) - judged(NULL))
cat(seconds[["elapsed"]], sprintf("%.12g", gains))
