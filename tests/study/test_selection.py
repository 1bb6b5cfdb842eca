import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import prsight
from prsight.analyses.sample import select_sample
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection
from prsight.errors import NotApplicable, NotComputed
from prsight.outcomes.scaling import scale_score
from prsight.study.runs import run_table
from prsight.study.scores import model_named


@given(st.lists(st.integers(-50, 50), min_size=3, unique=True), st.floats(0.01, 100), st.floats(-100, 100))
def test_scale_and_offset_change_no_standardised_value(values, scale, offset):
    raw = pd.Series(values, dtype=float)
    moved = raw * scale + offset
    columns = ["z", "value", "percentile", "group"]
    np.testing.assert_allclose(
        scale_score(raw, raw, raw)[columns], scale_score(moved, moved, moved)[columns], atol=1e-6
    )


def test_thirds_are_thirds_and_a_constant_is_the_middle():
    raw = pd.Series(np.random.default_rng(0).normal(size=300))
    assert scale_score(raw, raw)["group"].value_counts().tolist() == [100, 100, 100]
    assert scale_score(raw * 0 + 0.1, raw * 0 + 0.1)[["z", "group"]].drop_duplicates().values.tolist() == [
        [0, 1]
    ]


def test_a_trained_score_is_scaled_outside_the_gwas_and_judged_in_test_people(trained_study):
    roles = run_table(trained_study, model_named(trained_study, "PRS_A").run, "roles").set_index(
        "participant_id"
    )
    split = roles["split"]
    z = score_values(trained_study, Selection(), "PRS_A")["z"][~roles["fitted"]]
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=1e-9)
    judged = select_sample(trained_study, Selection(sample="discovery"), ["PRS_A"]).people.index
    assert set(split[judged]) == {"test"}


def test_a_published_score_is_judged_in_everyone_unless_beside_trained_ones(trained_study):
    alone = select_sample(trained_study, Selection(), ["alzheimer"])
    beside = select_sample(trained_study, Selection(), ["alzheimer", "PRS_A"])
    assert len(alone.people) == trained_study.participants["sample_index"].count()
    assert beside.people.index.equals(select_sample(trained_study, Selection(), ["PRS_A"]).people.index)


def test_a_subset_keeps_the_scale_and_e3e3_drops_apoe(small_study):
    everyone = select_sample(small_study, Selection(with_apoe=False), ["alzheimer"]).scores["alzheimer"]
    subset = select_sample(small_study, Selection(subset="e3e3"), ["alzheimer"])
    assert set(subset.people["apoe"]) == {"e3/e3"}
    pd.testing.assert_frame_equal(subset.scores["alzheimer"], everyone.loc[subset.people.index])


def test_as_published_units_span_ten_in_training(trained_study):
    selection = Selection(protocol="as-published")
    split = prsight.table(trained_study, "participants", protocol="as-published")["split"].to_numpy()
    values = score_values(trained_study, selection, "PRS_A")["value"][split == "training"]
    assert (values.min(), values.max()) == pytest.approx((0, 10))


def test_what_is_missing_is_named(small_study, paquid_study):
    with pytest.raises(NotComputed, match="has not been trained"):
        select_sample(small_study, Selection("PRS_A"), ["PRS_A"])
    with pytest.raises(NotApplicable, match="no APOE"):
        select_sample(paquid_study, Selection(subset="e3e3"))
