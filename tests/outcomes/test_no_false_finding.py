"""Whole studies in which a careless analysis finds what is not there."""

import numpy as np
import pandas as pd
import pytest
from dementia_cohorts import ask_r, simulate, study_of

import prsight
from prsight import Selection
from prsight.analyses.agreement import by_diagnosis
from prsight.analyses.dementia.amyloid import amyloid_tests
from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.risk import added_value, risk_groups
from prsight.analyses.dementia.survival_curves import survival_curves
from prsight.study.people import follow_up_ends


@pytest.fixture(scope="module")
def pooled(tmp_path_factory):
    """Three cohorts that differ in score and in risk. The score does nothing."""
    parts = [simulate(1200, seed, effect=0, rate=0.015 * 2.5**seed).assign(cohort=seed) for seed in range(3)]
    people = pd.concat(parts, ignore_index=True)
    people = people.assign(
        score=people["score"] + people["cohort"], cohort="c" + people["cohort"].astype(str)
    )
    return people, study_of(tmp_path_factory.mktemp("pooled"), people, cohort=people["cohort"])


def test_pooled_ratios_are_those_of_r_with_the_cohort(pooled, rscript, tmp_path):
    people, study = pooled
    code = """
        d$z <- as.vector(scale(d$score))
        say("odds", coef(summary(glm(event ~ z + entry + male + cohort, binomial, d)))["z", c(1, 4)])
        say("hazard", coef(summary(coxph(Surv(entry, exit, event) ~ z + male + cohort, d)))["z", c(1, 5)])
    """
    for name, (beta, p) in ask_r(rscript, tmp_path, people, code).items():
        row = prsight.table(study, name, score="score").iloc[0]
        assert (row["estimate"], row["p"]) == pytest.approx((np.exp(beta), p), rel=1e-3)
        assert p > 0.05


def test_no_other_view_of_pooled_cohorts_finds_anything(pooled, tmp_path):
    people, study = pooled
    assert prsight.table(study_of(tmp_path, people), "hazard", score="score")["p"][0] < 1e-16
    selection = Selection("score")
    assert survival_curves(study, selection).log_rank_p > 0.05
    low, _, high = (third.dementia for third in risk_groups(study, selection, Patients()).thirds)
    assert low.high > high.low
    assert added_value(study, selection, Patients()).verdict == "no detectable gain"
    assert by_diagnosis(study, selection).gaps["score"].p > 0.05


def test_cohorts_that_decline_at_their_own_rates_give_a_score_no_slope(tmp_path):
    rng, cohort = np.random.default_rng(0), np.arange(900) % 3
    person, years = np.repeat(np.arange(900), 4), np.tile(np.arange(4), 900)
    slope = -0.5 * cohort + rng.normal(0, 0.3, 900)
    visits = pd.DataFrame({"participant_id": person, "age": rng.uniform(60, 80, 900)[person] + years})
    visits = visits.assign(cohort=np.array(list("abc"))[cohort][person], memory=slope[person] * years)
    visits["memory"] += rng.normal(size=3600) - cohort[person]
    visits.to_csv(tmp_path / "visits.csv", index=False)
    pd.Series(cohort + rng.normal(size=900), name="score").to_csv(
        tmp_path / "s.csv", index_label="participant_id"
    )
    study = prsight.import_study(
        tmp_path / "study", phenotypes=tmp_path / "visits.csv", scores=tmp_path / "s.csv"
    )
    assert (prsight.table(study, "trajectories")["p"] > 0.05).all()


@pytest.mark.parametrize(
    "blanked", [["diagnosis", "dementia_age"], ["diagnosis", "dementia_age", "last_contact_age"]]
)
def test_people_who_were_never_assessed_are_counted_out(tmp_path, blanked):
    people = simulate(3000, 0)
    whole = study_of(tmp_path / "whole", people[:2100])
    study_of(tmp_path, people)
    visits = pd.read_csv(tmp_path / "visits.csv")
    visits.loc[2100:, blanked] = np.nan
    later = visits[2100:].assign(age=visits["age"] + 4).drop(columns="death_age")
    pd.concat([visits, later]).to_csv(tmp_path / "visits.csv", index=False)
    study = prsight.import_study(tmp_path / "study", phenotypes=tmp_path / "visits.csv", replace=True)
    ours, theirs = (prsight.table(each, "hazard", score="APOE") for each in (study, whole))
    assert ("who were never assessed", 900) in ours.attrs["exclusions"]
    assert list(ours.loc[0, ["n", "events", "p"]]) == pytest.approx(list(theirs.loc[0, ["n", "events", "p"]]))
    risks = [
        risk_groups(each, Selection("score"), Patients()).everyone.dementia.value for each in (study, whole)
    ]
    assert risks[0] == pytest.approx(risks[1], abs=0.002)


@pytest.mark.parametrize(
    ("diagnoses", "onsets", "contacts", "ends"),
    [
        (["CN", None, "CN", "MCI"], [None, None], [None, None], [70, 82]),
        (["CN", None, "CN", "MCI"], [None, None], [75, None], [75, 82]),
        ([None, None, "CN", "CN"], [None, None], [None, None], [None, 82]),
        ([None, None, None, None], [None, 83], [None, None], [72, 82]),
        ([None, None, None, "dementia"], [None, 82], [None, None], [72, 82]),
    ],
)
def test_follow_up_ends_at_the_last_diagnosis_unless_something_else_tells(diagnoses, onsets, contacts, ends):
    visits = pd.DataFrame({"participant_id": list("aabb"), "age": [70, 72, 80, 82], "diagnosis": diagnoses})
    people = pd.DataFrame({"cohort": None, "dementia_age": np.array(onsets, float)}, ["a", "b"])
    found = follow_up_ends(people, pd.Series(contacts, ["a", "b"], float), visits)
    np.testing.assert_array_equal(found, np.array(ends, float))


@pytest.mark.parametrize("name", ["odds", "hazard"])
def test_entering_everyone_twice_shrinks_no_error(tmp_path, name):
    people = simulate(1500, 2)
    once = prsight.table(study_of(tmp_path / "once", people), name, score="score").iloc[0]
    twice = study_of(tmp_path / "twice", pd.concat([people, people], ignore_index=True))
    row = prsight.table(twice, name, score="score").iloc[0]
    assert row["n"] == 2 * once["n"]
    assert row["se"] == pytest.approx(once["se"], rel=0.06)


def test_a_kinship_table_needs_no_genotypes_and_gives_the_errors_of_r(tmp_path, rscript):
    people = simulate(1600, 3)
    people = people.assign(
        family=np.arange(1600) // 2, score=people["score"] + np.repeat(people["e4"][::2], 2).values
    )
    study = study_of(tmp_path, people)
    ids = study.participants["participant_id"].to_numpy()
    pd.DataFrame({"ID1": ids[::2], "ID2": ids[1::2], "KINSHIP": 0.25}).to_csv(
        tmp_path / "kin.csv", index=False
    )
    study = prsight.import_study(study.path, kinship=tmp_path / "kin.csv")
    code = """
        d$z <- as.vector(scale(d$score))
        say("odds", sqrt(sandwich::vcovCL(glm(event ~ z + entry + male, binomial, d), d$family)["z", "z"]))
        say("hazard", sqrt(vcov(coxph(Surv(entry, exit, event) ~ z + male, d, cluster = family))["z", "z"]))
    """
    for name, (se,) in ask_r(rscript, tmp_path, people, code).items():
        assert prsight.table(study, name, score="score")["se"][0] == pytest.approx(se, rel=2e-3)


def test_someone_first_assessed_with_dementia_is_no_new_case(tmp_path):
    """The score goes with having dementia from the start, and not with developing it."""
    rng = np.random.default_rng(0)
    score, age = rng.normal(size=3000), rng.uniform(60, 85, 3000)
    onset = np.where(score + rng.normal(size=3000) > 1, -1, rng.exponential(15, 3000))
    person, year = np.repeat(np.arange(3000), 5), np.tile(np.arange(5), 3000)
    visits = pd.DataFrame({"participant_id": person, "age": age[person] + year})
    visits["diagnosis"] = np.where(onset[person] <= year, "dementia", "CN")
    blank = (year == 0) & (person % 3 == 0)
    pd.Series(score, name="score").to_csv(tmp_path / "s.csv", index_label="participant_id")
    tables = []
    for name, rows in (
        ("blank", visits.assign(diagnosis=visits["diagnosis"].mask(blank))),
        ("gone", visits[~blank]),
    ):
        rows.to_csv(tmp_path / "visits.csv", index=False)
        study = prsight.import_study(
            tmp_path / name, phenotypes=tmp_path / "visits.csv", scores=tmp_path / "s.csv"
        )
        tables.append(prsight.table(study, "hazard"))
    pd.testing.assert_frame_equal(*tables)
    assert tables[0]["p"][0] > 0.05


def test_a_flag_for_amyloid_is_not_a_flag_for_a_cohort(pooled, tmp_path):
    people = pooled[0]
    scans = np.random.default_rng(9).normal(15 * people["cohort"].str[1].astype(int), 15)
    study = study_of(tmp_path, people, cohort=people["cohort"], amyloid_centiloid=scans)
    flag = amyloid_tests(study, Selection("score"), Patients(), 67, 17).by_score
    assert flag.sensitivity.value + flag.specificity.value == pytest.approx(1, abs=0.04)
