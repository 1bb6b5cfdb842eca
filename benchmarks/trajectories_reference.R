# The 14 x 6 grid in lme4, on every core with its slow derivative checks off and no errors by family.
# usage: Rscript trajectories_reference.R VISITS.csv OUT.csv CORES. Prints the seconds spent fitting.
suppressMessages({library(lme4); library(data.table)})
arguments <- commandArgs(TRUE)
visits <- fread(arguments[1])
scores <- grep("^PRS_", names(visits), value = TRUE)
measures <- sub("^y_", "", grep("^y_", names(visits), value = TRUE))
control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")
base <- y ~ (first + cohort) * years + sex + education + pc1 + pc2 + pc3 + pc4 + pc5 + (years | participant_id)

one_measure <- function(measure) {
  rows <- visits[!is.na(get(paste0("y_", measure)))]
  rows[, y := get(paste0("y_", measure))]
  rows[, first := min(age), by = participant_id]
  rows[, `:=`(years = age - first, first = first - mean(first))]
  without <- lmer(base, rows, REML = FALSE, control = control)
  rbindlist(lapply(scores, function(name) {
    rows[, z := get(name)]
    with <- lmer(update(base, . ~ . + z * years), rows, REML = FALSE, control = control,
                 start = list(theta = getME(without, "theta")))
    table <- coef(summary(with))[c("z", "years:z"), ]
    data.table(score = name, measure, term = c("level", "slope"), estimate = table[, 1], se = table[, 2],
               deviance = deviance(with), base_deviance = deviance(without))
  }))
}

seconds <- system.time(
  results <- parallel::mclapply(measures, one_measure, mc.cores = as.integer(arguments[3]), mc.preschedule = FALSE)
)
fwrite(rbindlist(results), arguments[2])
cat(seconds[["elapsed"]])
