# The held-out pipeline as one would script it with plink2, plink1.9 and glmnet, on two cores.
# Run in a folder with cohort.pgen (after QC), people.tsv and scanned.tsv.
# It is handed the split and the components, and draws no plots, all of which PRSight's time includes.
suppressMessages({library(data.table); library(glmnet); library(parallel)})
setDTthreads(2)
bootstraps <- as.integer(commandArgs(TRUE)[1])
domains <- c("A", "T", "N", "V")
thresholds <- c(5e-5, 8e-5, 1e-4, 8e-4, 1e-3, 5e-3, 1e-2)
run <- function(...) stopifnot(system(paste(..., "--silent --memory 3000")) == 0)
clock <- Sys.time()
lap <- function(stage) {
  cat(sprintf("%s %.0f s\n", stage, as.numeric(Sys.time() - clock, units = "secs")))
  clock <<- Sys.time()
}

run("plink2 --pfile cohort --keep scanned.tsv --maf 0.05 --nonfounders --threads 2",
    "--pheno scanned.tsv --pheno-name", paste(domains, collapse = " "),
    "--covar scanned.tsv --covar-name age sex education pc1 pc2 --covar-variance-standardize",
    "--glm hide-covar cols=chrom,pos,p --pfilter 0.01 --out scan")
lap("scan")

hits <- sapply(domains, simplify = FALSE, function(domain) {
  found <- fread(sprintf("scan.%s.glm.linear", domain))
  found[!(`#CHROM` == 19 & POS >= 43905782 & POS <= 45909393), .(SNP = ID, P)]
})
writeLines(unique(rbindlist(hits)$SNP), "hits.txt")
run("plink2 --pfile cohort --extract hits.txt --make-bed --threads 2 --out hits")
leads <- mclapply(setNames(nm = domains), mc.cores = 2, function(domain) {
  fwrite(hits[[domain]], paste0(domain, ".assoc"), sep = "\t")
  run("plink1.9 --bfile hits --keep scanned.tsv --make-founders --clump", paste0(domain, ".assoc"),
      "--clump-p1 0.01 --clump-p2 0.01 --clump-r2 0.1 --clump-kb 1000 --out", domain, "2>/dev/null")
  fread(paste0(domain, ".clumped"), select = c("SNP", "P"), blank.lines.skip = TRUE)
})
writeLines(unique(rbindlist(leads)$SNP), "leads.txt")
run("plink2 --bfile hits --extract leads.txt --export Av --threads 2 --out leads")
exported <- fread("leads.traw")
dosages <- t(as.matrix(exported[, -(1:6)]))
colnames(dosages) <- exported$SNP
rm(exported)
gaps <- which(is.na(dosages))
dosages[gaps] <- colMeans(dosages, na.rm = TRUE)[(gaps - 1) %/% nrow(dosages) + 1]
lap("clumping and export")

people <- fread("people.tsv")
training <- which(people$split == "training")
validation <- which(people$split == "validation")
covariates <- cbind(1, as.matrix(people[, .(age, sex, education)]))
apoe <- as.matrix(people[, .(e4, e2)])
draw <- function(rows) rmultinom(bootstraps, length(rows), rep(1, length(rows)))

select_snps <- function(snps, y) {
  if (ncol(snps) == 0) return(integer(0))
  x <- cbind(covariates[training, -1], apoe[training, ], snps)
  penalised <- rep(0:1, c(5, ncol(snps)))
  tuned <- cv.glmnet(x, y, penalty.factor = penalised, nfolds = 10)
  # With many SNPs, glmnet reaches one penalty twice as fast by way of a short path.
  steps <- if (ncol(x) > 2 * nrow(x)) 20 else if (ncol(x) > nrow(x)) 5 else 1
  path <- unique(rev(exp(seq(log(tuned$lambda.min), log(tuned$lambda[1]), length.out = steps))))
  chosen <- apply(draw(training), 2, function(counts) {
    drawn <- counts > 0
    fit <- glmnet(x[drawn, ], y[drawn], weights = counts[drawn], penalty.factor = penalised, lambda = path)
    fit$beta[-(1:5), ncol(fit$beta)] != 0
  })
  which(rowMeans(matrix(chosen, ncol = bootstraps)) >= 0.8)
}

ridge_penalty <- function(free, snps, y) {
  left <- qr.resid(qr(free), cbind(y, scale(snps)))
  parts <- svd(left[, -1], nv = 0)
  explained <- drop(crossprod(parts$u, left[, 1]))^2
  grid <- length(y) * 10^seq(-4, 2, length.out = 121)
  grid[which.min(sapply(grid, function(penalty) {
    kept <- parts$d^2 / (parts$d^2 + penalty)
    (sum(left[, 1]^2) - sum(kept * (2 - kept) * explained)) / (length(y) - ncol(free) - sum(kept))^2
  }))]
}

refit <- function(snps, y) {
  free <- cbind(covariates, apoe)[training, ]
  x <- cbind(free, snps)
  penalty <- if (ncol(snps) > length(y) / 10) ridge_penalty(free, snps, y) else 0
  diagonal <- diag(c(rep(0, 6), penalty * apply(snps, 2, var)) + 1e-9)
  rowMeans(apply(draw(training), 2, function(counts) {
    solve(crossprod(x * sqrt(counts)) + diagonal, crossprod(x, counts * y))
  }))
}

fit_one <- function(domain, threshold) {
  y <- people[[domain]]
  offered <- leads[[domain]][P <= threshold, SNP]
  kept <- offered[select_snps(dosages[training, offered, drop = FALSE], y[training])]
  apoe_part <- drop(apoe %*% refit(dosages[training, 0], y[training])[5:6])
  rest <- drop(dosages[, kept, drop = FALSE] %*% refit(dosages[training, kept, drop = FALSE], y[training])[-(1:6)])
  slope <- lm.fit(cbind(covariates, rest)[validation, ], (y - apoe_part)[validation])$coefficients[5]
  score <- apoe_part + min(max(slope, 0, na.rm = TRUE), 1) * rest
  r2 <- mean(apply(draw(validation), 2, function(counts) {
    rows <- rep(validation, counts)
    residuals <- .lm.fit(cbind(covariates, score)[rows, ], y[rows])$residuals
    1 - sum(residuals^2) / (length(rows) - 5) / var(y[rows])
  }))
  data.table(domain, threshold, r2, person = seq_along(score), score, rest)
}

problems <- CJ(threshold = rev(thresholds), domain = domains, sorted = FALSE)
scores <- rbindlist(mcmapply(fit_one, problems$domain, problems$threshold,
                             SIMPLIFY = FALSE, mc.cores = 2, mc.preschedule = FALSE))
best <- scores[, .(r2 = mean(r2)), keyby = threshold][which.max(r2), threshold]
fwrite(scores[, chosen := threshold == best], "scores.tsv", sep = "\t")
lap("selection and refit")
