# Odds and hazard ratios of every score, with the test of proportional hazards, on every core.
# usage: Rscript outcomes_reference.R PEOPLE.csv OUT.csv CORES. Prints the seconds spent fitting.
suppressMessages({library(survival); library(sandwich); library(data.table)})
arguments <- commandArgs(TRUE)
people <- fread(arguments[1])
people[, dementia := !is.na(dementia_age)]
people[, exit := fifelse(dementia, dementia_age, last_contact_age)]
compared <- people[dementia | last_diagnosis %in% c("CN", "SMC")]
followed <- people[exit > baseline_age + 1e-5]
covariates <- c("sex", "education", "cohort", paste0("pc", 1:5))

one_score <- function(name) {
  odds <- glm(reformulate(c(name, "baseline_age", covariates), "dementia"), binomial, compared)
  cox <- coxph(reformulate(c(name, covariates), "Surv(baseline_age, exit, dementia)"), followed, x = TRUE,
               cluster = family)
  data.table(score = name, odds = exp(coef(odds)[[name]]),
             odds_se = sqrt(vcovCL(odds, compared$family, cadjust = FALSE)[name, name]),
             hazard = exp(coef(cox)[[name]]), hazard_se = sqrt(vcov(cox)[name, name]),
             ph_test_p = cox.zph(cox)$table[name, "p"], c_index = cox$concordance[["concordance"]])
}

scores <- grep("^PRS_", names(people), value = TRUE)
seconds <- system.time(results <- parallel::mclapply(scores, one_score, mc.cores = as.integer(arguments[3])))
fwrite(rbindlist(results), arguments[2])
cat(seconds[["elapsed"]])
