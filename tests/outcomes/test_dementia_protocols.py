"""Each departure from the first paper moves the result in the direction that justifies it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from dementia_cohorts import simulate, study_of

from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.odds import odds_table
from prsight.analyses.dementia.onset import onset_prediction
from prsight.analyses.dementia.risk import risk_groups
from prsight.analyses.dementia.survival import hazard_table
from prsight.analyses.dementia.survival_curves import survival_curves
from prsight.analyses.selection import Selection
from prsight.study.records import LASSO, TRAIN, Form, Run
from prsight.study.saving import FinishedRun, save_runs

HELD_OUT, PUBLISHED = Selection("score"), Selection("score", protocol="as-published")


def ratio(study, selection):
    return odds_table(study, selection).iloc[0]


def test_one_outlier_changes_a_ratio_per_range_more_than_one_per_sd(tmp_path):
    people = simulate(2000, 0)
    stretched = people.assign(score=people["score"].mask(people["score"] == people["score"].max(), 9))
    plain, other = study_of(tmp_path / "a", people), study_of(tmp_path / "b", stretched)
    change = {
        selection: np.log(ratio(other, selection)["estimate"]) / np.log(ratio(plain, selection)["estimate"])
        for selection in (HELD_OUT, PUBLISHED)
    }
    assert change[HELD_OUT] == pytest.approx(1, abs=0.1)
    assert change[PUBLISHED] > 1.5


def test_noise_looks_like_a_strong_score_only_where_it_was_fitted(tmp_path):
    people = simulate(1500, 1, effect=0)
    study = study_of(tmp_path, people)
    ids, fitted = study.participants["participant_id"], np.arange(1500) < 500
    noise = np.random.default_rng(0).normal(size=(1500, 150))
    weights = noise[fitted].T @ (people["event"] - people["event"].mean())[fitted]
    roles = pd.DataFrame(
        {"participant_id": ids, "split": np.where(fitted, "training", "test"), "fitted": fitted}
    )
    for protocol in ("held-out", "as-published"):
        raw = {Form("PRS_A"): pd.Series(noise @ weights, ids)}
        study = save_runs(study, FinishedRun(Run(protocol, TRAIN, LASSO, protocol), raw, {"roles": roles}))

    discovery = Selection("PRS_A", protocol="as-published", sample="discovery")
    assert ratio(study, discovery)["ci_low"] > 1.5
    for honest in (replace(discovery, sample="test"), replace(discovery, protocol="held-out")):
        row = ratio(study, honest)
        assert row["ci_low"] < 1 < row["ci_high"]
        assert row["n"] == 1000
    assert risk_groups(study, discovery, Patients()).everyone.n == 1000


def test_the_published_age_depends_on_the_outcome(tmp_path):
    people = simulate(1500, 2)
    sooner = people["event"] & (people["score"] > 0)
    hastened = people.assign(exit=people["exit"].mask(sooner, people["entry"] + 0.1))
    plain, other = study_of(tmp_path / "a", people), study_of(tmp_path / "b", hastened)
    assert ratio(other, HELD_OUT)["estimate"] == pytest.approx(ratio(plain, HELD_OUT)["estimate"])
    assert ratio(other, PUBLISHED)["estimate"] != pytest.approx(
        ratio(plain, PUBLISHED)["estimate"], rel=0.005
    )


def test_ignoring_entry_makes_onset_look_late(tmp_path):
    rng = np.random.default_rng(3)
    people = simulate(8000, 3).assign(entry=rng.uniform(55, 88, 8000), died=False)
    onset = rng.normal(80, 8, 8000)
    people = people.assign(exit=np.minimum(onset, people["entry"] + 6), event=onset < people["entry"] + 6)
    study = study_of(tmp_path, people[onset > people["entry"]].reset_index())
    assert survival_curves(study, HELD_OUT).everyone.value == pytest.approx(80, abs=0.8)
    assert survival_curves(study, PUBLISHED).everyone.low > 83


def test_prevalent_cases_and_mci_swap_places(tmp_path):
    people = simulate(600, 4)
    prevalent, mci = people["event"] & (people.index < 200), ~people["event"] & (people.index >= 500)
    people["exit"] = people["exit"].mask(prevalent, people["entry"] - 1)
    study = study_of(tmp_path, people, diagnosis=np.select([prevalent, mci], ["dementia", "MCI"], "CN"))
    held_out, published = (hazard_table(study, selection).iloc[0] for selection in (HELD_OUT, PUBLISHED))
    assert (held_out["n"], held_out["events"]) == (
        600 - prevalent.sum(),
        (people["event"] & ~prevalent).sum(),
    )
    assert (published["n"], published["events"]) == (600 - mci.sum(), people["event"].sum())


def test_deciles_flatter_the_prediction_of_onset(tmp_path):
    study = study_of(tmp_path, simulate(6000, 5, effect=0.7))
    published = onset_prediction(study, PUBLISHED).models[0]
    assert 0 < published.r_people < 0.3
    assert published.r_deciles > published.r_people + 0.4
    with_score, _, no_genetics = onset_prediction(study, HELD_OUT).models
    assert with_score.c_index.low > 0.6 > no_genetics.c_index.high
