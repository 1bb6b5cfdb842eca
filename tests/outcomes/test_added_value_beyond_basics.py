"""A score gets no credit for what ancestry or APOE already tell."""

import numpy as np
import pandas as pd
import pytest

import prsight
from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.risk import added_value
from prsight.analyses.selection import Selection


def test_a_score_that_only_marks_ancestry_adds_nothing(tmp_path):
    rng, n = np.random.default_rng(0), 3000
    ancestry = rng.random(n) < 0.4
    age, years = rng.uniform(65, 80, n), rng.exponential(np.where(ancestry, 8, 25))
    people = pd.DataFrame(
        {
            "participant_id": [f"p{i}" for i in range(n)],
            "age": age,
            "diagnosis": "CN",
            "dementia_age": np.where(years < 8, age + years, np.nan),
            "last_contact_age": age + np.minimum(years, 8),
            "pc1": ancestry + rng.normal(0, 0.05, n),
        }
    )
    people.to_csv(tmp_path / "people.csv", index=False)
    people[["participant_id"]].assign(prs=2 * ancestry + rng.normal(size=n)).to_csv(
        tmp_path / "prs.csv", index=False
    )
    study = prsight.import_study(
        tmp_path / "s", phenotypes=[tmp_path / "people.csv"], scores=[tmp_path / "prs.csv"]
    )
    result = added_value(study, Selection(), Patients())
    assert result.verdict == "no detectable gain"
    assert "ancestry" in result.basics


def test_the_hazard_ratio_beyond_apoe_is_the_same_with_apoe_in_the_score_or_not(small_study):
    ratios = [
        added_value(small_study, Selection(with_apoe=flag), Patients()).hazard.ratio for flag in (True, False)
    ]
    assert ratios[0] == pytest.approx(ratios[1], rel=1e-3)
