"""R works out each outcome from the raw rows, and fits its own models."""

import numpy as np
import pandas as pd
import pytest

import prsight
from outcomes.dementia_cohorts import ask_r
from prsight.outcomes.pooling import pool
from questions.clinics import visits_of

TOOLS = """
    suppressMessages({library(sandwich); library(metafor)})
    d[d == ""] <- NA
    first <- function(rows) rows[!duplicated(rows$participant_id), ]
    last <- function(rows) rows[!duplicated(rows$participant_id, fromLast = TRUE), ]
    of <- function(p, rows, column) rows[[column]][match(p$participant_id, rows$participant_id)]
    plain <- function(fit) c(coef(fit)[["z"]], sqrt(vcov(fit)["z", "z"]), length(resid(fit)))
    logistic <- function(f, p) glm(f, binomial, p, control = list(epsilon = 1e-13))
    pooled <- function(name, fits) {
        say(name, fits[1, ]); say(paste0(name, "_se"), fits[2, ])
        fixed <- rma(fits[1, ], sei = fits[2, ], method = "FE")
        random <- rma(fits[1, ], sei = fits[2, ], test = "knha", control = list(threshold = 1e-12))
        for (m in list(fixed, random))
            say(paste0(name, "_", m$method), c(m$b, m$ci.lb, m$ci.ub, m$pval, m$QEp, m$I2))
    }
"""
CLINICS = """
    d$z <- d$prs / sd(first(d)$prs)
    d$e4 <- lengths(regmatches(d$apoe, gregexpr("4", d$apoe))); d$e2 <- grepl("2", d$apoe)
    related <- function(fit, p) {
        variance <- vcovCL(fit, p[names(resid(fit)), "family"], cadjust = FALSE)["z", "z"]
        c(coef(fit)[["z"]], sqrt(variance), nobs(fit))
    }
    usual <- function(y, ...) reformulate(c("z", "sex", "education", "cohort", ...), y)
    measured <- d[!is.na(d$ptau), ]; m <- first(measured)
    say("linear", related(lm(usual("ptau", "age", "site", "array", "bmi", "e4", "e2"), m), m))
    old <- m[m$age >= 70 & m$site %in% c("Lund", "Oslo, Ullevål"), ]
    say("filtered", related(lm(usual("ptau", "age"), old), old))
    say("positive", related(logistic(usual("I(ptau >= 4.5)", "age", "site"), m), m))

    p <- first(d); p$end <- of(p, last(d), "age")
    say("smoker", related(logistic(usual("I(smoker == 'yes')", "age", "bmi"), p), p))
    p$onset <- of(p, first(d[d$diagnosis != "CN", ]), "age"); p$mci <- !is.na(p$onset)
    say("mci_odds", related(logistic(usual("mci", "age", "array"), p), p))
    cox <- function(p, ...)
        plain(coxph(usual("Surv(age, exit, event)", ...), p[p$exit > p$age, ], cluster = family))
    p$event <- p$mci; p$exit <- ifelse(p$mci, p$onset, p$end)
    say("mci_hazard", cox(p, "site", "bmi"))
    pooled("by_site", sapply(split(p, p$site), cox))
    p$event <- !is.na(p$death_age); p$exit <- ifelse(p$event, p$death_age, p$end)
    say("death", cox(p, "smoker"))
    crossed <- of(m, first(measured[measured$ptau >= 5, ]), "age")
    m$event <- !is.na(crossed); m$exit <- ifelse(m$event, crossed, of(m, last(measured), "age"))
    say("crossing", cox(m, "bmi"))
    pooled("by_sex", sapply(split(m, m$sex), function(g)
        related(lm(ptau ~ z + age + education + cohort, g), g)))
    p$rank <- (rank(p$z) - 0.5) / nrow(p)
    m$fifth <- relevel(factor(findInterval(of(m, p, "rank"), 1:4 / 5)), "2")
    say("fifths", coef(lm(ptau ~ fifth + age + sex + education + cohort, m))[2:5])
"""
QUESTIONS = {
    "linear": ("linear", {"outcome": "ptau", "covariates": "site,array,bmi,apoe"}),
    "filtered": ("linear", {"outcome": "ptau", "where": ["age>=70", 'site=Lund,"Oslo, Ullevål"']}),
    "positive": ("odds", {"outcome": "ptau>=4.5", "covariates": ["site"]}),
    "smoker": ("odds", {"outcome": "smoker", "covariates": "bmi"}),
    "mci_odds": ("odds", {"outcome": "mci", "covariates": "array"}),
    "mci_hazard": ("hazard", {"outcome": "mci", "covariates": "site,bmi"}),
    "death": ("hazard", {"outcome": "death", "covariates": "smoker"}),
    "crossing": ("hazard", {"outcome": "ptau>=5", "covariates": "bmi"}),
}


@pytest.fixture(scope="module")
def in_r(rscript, tmp_path_factory):
    return ask_r(rscript, tmp_path_factory.mktemp("r"), visits_of(), TOOLS + CLINICS)


def fitted(study, table, score, **question):
    """The coefficient, its error and the number of people, all others being counted as left out."""
    rows = prsight.table(study, table, score=score, **question)
    row = rows.iloc[0]
    assert row["n"] + sum(count for _, count in rows.attrs["exclusions"]) == len(study.participants)
    return [row["estimate"] if table == "linear" else np.log(row["estimate"]), row["se"], row["n"]]


def assert_pooled(rows, theirs, name, scale=lambda values: values):
    rows = rows.set_index("group")
    groups = rows.drop(["fixed", "random"])
    assert scale(groups["estimate"]).tolist() == pytest.approx(theirs[name], abs=1e-5)
    assert groups["se"].tolist() == pytest.approx(theirs[f"{name}_se"], rel=1e-4)
    for ours, method in (("fixed", "FE"), ("random", "REML")):
        ends = scale(rows.loc[ours, ["estimate", "ci_low", "ci_high"]].astype(float))
        tests = rows.loc[ours, ["p", "p_heterogeneity", "i2"]]
        assert [*ends, *tests] == pytest.approx(theirs[f"{name}_{method}"], rel=1e-3)


@pytest.mark.parametrize("name", QUESTIONS)
def test_with_categories_gaps_and_families(clinics, in_r, name):
    table, question = QUESTIONS[name]
    assert fitted(clinics, table, "prs", **question) == pytest.approx(in_r[name], rel=1e-5)


def test_groups_and_their_pooling(clinics, in_r):
    by_site = prsight.table(clinics, "hazard", score="prs", outcome="mci", by="site")
    assert_pooled(by_site, in_r, "by_site", np.log)
    assert by_site["p_heterogeneity"][0] < 0.001
    assert_pooled(prsight.table(clinics, "linear", score="prs", outcome="ptau", by="sex"), in_r, "by_sex")


def test_quantiles_of_a_measure(clinics, in_r):
    table = prsight.view(clinics, "linear-by-quantile", outcome="ptau").table
    assert table.iloc[[0, 1, 3, 4], 1].tolist() == pytest.approx(in_r["fifths"], rel=1e-6)


def test_pooling_of_any_estimates(rscript, tmp_path):
    rng = np.random.default_rng(0)
    sets = pd.DataFrame({"set": np.repeat(np.arange(30), rng.integers(2, 9, 30))})
    sets["se"] = rng.uniform(0.05, 0.3, len(sets))
    sets["b"] = rng.normal(0.2, sets["se"] + 0.1 * (sets["set"] % 3))
    code = "for (g in split(d, d$set)) pooled(paste0('s', g$set[1]), rbind(g$b, g$se))"
    theirs = ask_r(rscript, tmp_path, sets, TOOLS + code)
    for number, rows in sets.groupby("set"):
        ours = pool(rows["b"].to_numpy(), rows["se"].to_numpy())
        found = [*ours.random.row(is_ratio=False).values(), ours.p_heterogeneity, ours.i2_random]
        assert found == pytest.approx(theirs[f"s{number}_REML"], rel=1e-4, abs=1e-5)


def test_paquid(paquid_study, shared, rscript, tmp_path):
    folder = shared / "data" / "paquid"
    rows = pd.read_csv(folder / "visits.csv").merge(pd.read_csv(folder / "scores.csv"))
    code = """
        d$z <- d$low_fluency / sd(first(d)$low_fluency, na.rm = TRUE)
        tested <- d[!is.na(d$mmse), ]; m <- first(tested)
        say("linear", plain(lm(mmse ~ z + age + sex + education + cesd, m)))
        pooled("by_sex", sapply(split(m, m$sex), function(g)
            plain(logistic(mmse <= 25 ~ z + age + education, g))))
        crossed <- of(m, first(tested[tested$mmse <= 23, ]), "age")
        m$exit <- ifelse(is.na(crossed), of(m, last(tested), "age"), crossed); m$event <- !is.na(crossed)
        say("crossing", plain(coxph(Surv(age, exit, event) ~ z + sex + education, m[m$exit > m$age, ])))
    """
    theirs, score = ask_r(rscript, tmp_path, rows, TOOLS + code), "low_fluency"
    ours = fitted(paquid_study, "linear", score, outcome="mmse", covariates="cesd")
    assert ours == pytest.approx(theirs["linear"], rel=1e-6)
    ours = fitted(paquid_study, "hazard", score, outcome="mmse<=23")
    assert ours == pytest.approx(theirs["crossing"], rel=1e-5)
    by_sex = prsight.table(paquid_study, "odds", score=score, outcome="mmse<=25", by="sex")
    assert_pooled(by_sex, theirs, "by_sex", np.log)


def test_the_mice(shared, rscript, tmp_path):
    """One row a mouse. Body length stands in for a score, and cages for families."""
    mice = pd.read_csv(shared / "data/mice/mice_pheno.csv")
    mice[["IID", "Obesity.BodyLength"]].set_axis(["IID", "length"], axis=1).to_csv(
        tmp_path / "s.csv", index=False
    )
    (tmp_path / "map.toml").write_text('[columns]\n"Biochem.Age" = "age"')
    pairs = mice.assign(ID1=mice.groupby("cage")["IID"].transform("first"), ID2=mice["IID"], Kinship=0.25)
    pairs.query("ID1 != ID2")[["ID1", "ID2", "Kinship"]].to_csv(tmp_path / "k.kin0", sep="\t", index=False)
    files = {"scores": tmp_path / "s.csv", "map": tmp_path / "map.toml", "kinship": tmp_path / "k.kin0"}
    study = prsight.import_study(tmp_path / "s", phenotypes=shared / "data/mice/mice_pheno.csv", **files)
    code = """
        d$z <- d$Obesity.BodyLength / sd(d$Obesity.BodyLength)
        fit <- lm(Biochem.HDL ~ z + Biochem.Age + GENDER + Obesity.Date.Season + Biochem.Glucose, d)
        error <- vcovCL(fit, d[names(resid(fit)), "cage"], cadjust = FALSE)["z", "z"]
        say("hdl", c(coef(fit)[["z"]], sqrt(error), nobs(fit)))
    """
    question = {"outcome": "Biochem.HDL", "covariates": "Obesity.Date.Season,Biochem.Glucose"}
    theirs = ask_r(rscript, tmp_path, mice, TOOLS + code)["hdl"]
    assert fitted(study, "linear", "length", **question) == pytest.approx(theirs, rel=1e-5)
