"""Every view gives a sound answer or a plain reason, whatever the selection, and is safe to share."""

import re
from contextlib import suppress

import numpy as np
import pytest
from dementia_cohorts import simulate, study_of

from prsight.analyses.dementia.amyloid import amyloid_tests
from prsight.analyses.dementia.clinic import Patients
from prsight.analyses.dementia.odds import odds_table
from prsight.analyses.dementia.risk import risk_groups
from prsight.analyses.dementia.survival import hazard_table
from prsight.analyses.selection import Selection
from prsight.errors import NotApplicable, NotEstimable, PRSightError
from prsight.views import amyloid, odds, onset, risk, risk_value, survival, survival_curves
from prsight.views.panel import Scope

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

VIEWS = [
    *((view, {}) for view in (odds.ratios, odds.by_quantile, survival_curves.medians, onset.predicted_onset)),
    *(
        (view, {})
        for view in (risk.groups, risk_value.gain, risk_value.calibration, risk_value.decision_curve)
    ),
    (amyloid.accuracy, {}),
    *(
        (view, {"time_scale": scale})
        for view in (survival.hazards, survival.proportional_hazards, survival_curves.kaplan_meier)
        for scale in ("age", "years")
    ),
]
COUNTS = ["People", "With dementia", "Diagnosed", "Diagnoses", "Deaths"]
HARD_CASES = {
    "no events": lambda people: people.assign(event=False),
    "everyone has dementia": lambda people: people.assign(event=True, died=False),
    "constant score": lambda people: people.assign(score=1.5),
    "two-valued score": lambda people: people.assign(score=people["score"] > 1).astype({"score": float}),
    "score is APOE": lambda people: people.assign(score=people["e4"]),
    "separation": lambda people: people.assign(score=people["event"] * 10 + people["score"] / 10),
    "median never reached": lambda people: people.assign(event=people["event"] & (people["exit"] < 74)),
    "all events at once": lambda people: people.assign(entry=70.0, exit=np.where(people["event"], 72, 76)),
    "short follow-up": lambda people: people.assign(exit=people["entry"] + people["years"] / 20),
    "no follow-up": lambda people: people.assign(exit=people["entry"]),
    "ninety people": lambda people: people.head(90),
    "three people": lambda people: people.head(3),
}


def panels(scope):
    for view, options in VIEWS:
        with suppress(PRSightError):
            yield view(scope, **options)


def check_sound(panel, min_cell):
    words = " ".join([panel.answer, panel.caption, *panel.notes])
    assert not re.search(r"\b(nan|inf|None)\b", words), words
    ratios = panel.table.filter(["Odds ratio", "Hazard ratio"]).to_numpy(float)
    assert not ((ratios > 1000) | (ratios < 0.001)).any()
    if panel.figure is not None:
        assert len(panel.figure.to_json()) < 200_000
    assert not panel.table.filter(COUNTS).isin(range(1, min_cell)).any(axis=None), panel.answer


@pytest.fixture(scope="module")
def people():
    people = simulate(1500, 0, effect=0.6, decimals=4)
    return people.assign(amyloid=20 * (people["score"] + np.random.default_rng(1).normal(size=1500)))


@pytest.fixture(scope="module")
def study(people, tmp_path_factory):
    stage = np.where(people.index % 3 == 0, "LMCI", "CN")
    return study_of(
        tmp_path_factory.mktemp("plain"), people, diagnosis=stage, amyloid_centiloid=people["amyloid"]
    )


@pytest.mark.parametrize("protocol", ["held-out", "as-published"])
def test_every_view_answers_on_an_ordinary_study(study, protocol):
    for view, options in VIEWS:
        panel = view(Scope(study, Selection("score", protocol=protocol)), **options)
        check_sound(panel, 0)
        assert panel.figure is not None


@pytest.mark.parametrize("case", HARD_CASES)
def test_hard_cases(case, people, tmp_path):
    changed = HARD_CASES[case](people.head(500))
    hard = study_of(tmp_path, changed, amyloid_centiloid=changed["amyloid"])
    for protocol, min_cell in (("held-out", 0), ("held-out", 5), ("as-published", 0)):
        for panel in panels(Scope(hard, Selection("score", protocol=protocol), min_cell)):
            check_sound(panel, min_cell)


def test_apoe_alone_in_e3e3_is_one_blank_row_among_good_ones(study):
    for table_of in (odds_table, hazard_table):
        table = table_of(study, Selection(subset="e3e3")).set_index("score")
        assert table.loc["score", "ci_low"] > 1
        assert np.isnan(table.loc["APOE", "estimate"])
        with pytest.raises(NotEstimable, match="same for everyone"):
            table_of(study, Selection("APOE", subset="e3e3"))


def test_what_a_study_lacks_is_named(people, tmp_path):
    bare = study_of(tmp_path, people, without=["diagnosis", "dementia_age"])
    for view, reason in (
        (odds.ratios, "diagnoses"),
        (risk.groups, "diagnoses"),
        (amyloid.accuracy, "amyloid"),
    ):
        with pytest.raises(NotApplicable, match=reason):
            view(Scope(bare, Selection()))


def test_filters_choose_the_people_they_name(study, people):
    chosen = people[(people.index % 3 == 0) & people["entry"].between(65, 75, "left")].query(
        "male == e4 == 0"
    )
    result = risk_groups(study, Selection(subset="e3e3"), Patients("mci", "65-74", "female"), 5)
    assert result.everyone.n == len(chosen)
    assert result.everyone.events == (chosen["event"] & (chosen["years"] <= 5)).sum()
    answer = risk.groups(
        Scope(study, Selection(subset="e3e3")), stage="mci", age_band="65-74", sex="female"
    ).answer
    assert "ε3/ε3 women aged 65 to 74 with MCI" in answer
    assert "too few events to tell" in answer


def test_the_headline_says_what_the_score_adds(study):
    assert "The score adds to age, sex and APOE" in risk.groups(Scope(study, Selection("score"))).answer
    assert "adds nothing" in risk.groups(Scope(study, Selection("APOE"))).answer


def test_icons_are_the_risks_in_the_table(study):
    panel = risk.groups(Scope(study, Selection()))
    dots = {trace.name: len(trace.x) for trace in panel.figure.data}
    assert dots["Developed dementia"] == panel.table["Dementia, in 100"].round().sum()
    assert dots["Died without dementia"] == panel.table["Died first, in 100"].round().sum()
    assert sum(dots.values()) == 400


def test_no_risk_is_given_beyond_follow_up(study):
    with pytest.raises(NotEstimable, match="followed that long"):
        risk_groups(study, Selection(), Patients(), 20)


def test_a_death_long_after_the_last_contact_is_loss_to_follow_up(people, tmp_path):
    delay = np.where(people.index % 2, 0.5, 4)
    late = study_of(tmp_path, people, death_age=(people["exit"] + delay).where(people["died"]))
    result = risk_groups(late, Selection(), Patients(), 10)
    assert result.everyone.deaths == (people["died"] & (delay < 3) & (people["years"] + delay <= 10)).sum()
    assert any(f"{(people['died'] & (delay > 3)).sum()} who died" in note for note in result.notes)


def test_amyloid_flags_equal_a_plain_count(study, people):
    flagged, positive = people["score"] > people["score"].quantile(0.8), people["amyloid"] >= 25
    result = amyloid_tests(study, Selection(), Patients(), percentile=80, centiloids=25)
    assert result.by_score.sensitivity.value == pytest.approx(flagged[positive].mean())
    assert result.by_score.specificity.value == pytest.approx(1 - flagged[~positive].mean())
    assert result.by_e4.sensitivity.value == pytest.approx((people["e4"] > 0)[positive].mean())
    assert result.by_basics_and_score.sensitivity.low > result.by_basics.sensitivity.high


def test_shared_figures_hold_nobodys_age(study, people):
    ages = np.concatenate([people["exit"], people["years"]])
    shared = list(panels(Scope(study, Selection(), min_cell=5)))
    assert len(shared) == len(VIEWS)
    for panel in shared:
        check_sound(panel, 5)
        drawn = [value for trace in panel.figure.data for value in trace.x if isinstance(value, float)]
        assert not np.isin([value for value in drawn if value % 0.25], ages).any(), panel.answer
