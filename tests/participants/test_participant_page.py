import numpy as np
import pandas as pd
import pytest

import prsight
from dashboard import answers, exceptions, new_tab, serving, settle, visit
from prsight.analyses import participant_variants
from prsight.analyses.participant import MATCHES_OFFERED, find_people, own_course, profile, role_in
from prsight.analyses.participant_variants import top_variants
from prsight.analyses.selection import Selection
from prsight.errors import InputError, NotApplicable
from prsight.genetics.published import alzheimer_variants
from prsight.study.genotypes import read_dosages
from prsight.study.runs import run_table
from prsight.study.scores import model_named
from prsight.views import participant
from prsight.views.panel import Scope

VIEWS = (participant.profile, participant.variants, participant.measures)


def someone(study, condition):
    people = prsight.table(study, "participants").merge(
        study.participants[["participant_id", "sample_index"]]
    )
    return people.query(condition)["participant_id"].iloc[0]


def typical(study, split="test"):
    return someone(
        study, f"main_ancestry and apoe == 'e3/e4' and split == '{split}' and family == participant_id"
    )


def test_a_percentile_is_the_share_with_a_lower_score(trained_study):
    who = typical(trained_study)
    raw = prsight.table(trained_study, "scores", score="alzheimer").set_index("participant_id")["raw"]
    result = profile(trained_study, Selection(), who)
    percentile = result.scores.set_index("score").loc["alzheimer", "percentile"]
    assert percentile == pytest.approx(100 * (raw < raw[who]).mean(), abs=0.1)
    assert result.scores["score"].tolist()[:4] == ["PRS_A", "PRS_T", "PRS_N", "PRS_V"]
    assert result.apoe_share == pytest.approx(trained_study.participants["apoe"].dropna().eq("e3/e4").mean())


def test_nobody_outside_the_reference_ancestry_is_ranked(trained_study):
    who, selection = someone(trained_study, "not main_ancestry"), Selection("alzheimer")
    panel = participant.profile(Scope(trained_study, selection), participant_id=who)
    assert "No percentile is shown: their genetic ancestry" in panel.answer
    assert panel.figure is None
    assert panel.table is None
    assert top_variants(trained_study, selection, who).rest is None
    assert own_course(trained_study, selection, who, "adni_mem").group is None


@pytest.mark.parametrize(
    ("split", "protocol", "words"),
    [
        ("training", "held-out", "in the training of"),
        ("validation", "held-out", "helped to tune"),
        ("validation", "as-published", "in the training of"),
        ("test", "held-out", None),
    ],
)
def test_a_part_in_building_the_score_is_said(trained_study, split, protocol, words):
    scope = Scope(trained_study, Selection("PRS_A", protocol=protocol))
    for view in VIEWS:
        notes = " ".join(view(scope, participant_id=typical(trained_study, split)).notes)
        assert words in notes if words else "own results" not in notes


def test_a_relative_of_someone_in_training_is_not_passed_off_as_independent(trained_study):
    roles = run_table(trained_study, model_named(trained_study, "PRS_A").run, "roles")
    who = roles.query("split == 'training' and not fitted")["participant_id"].iloc[0]
    assert role_in(trained_study, Selection(), "PRS_A", who) == "relative"


def test_contributions_equal_a_plain_sum(small_study, monkeypatch):
    monkeypatch.setattr(participant_variants, "_READ_AT_ONCE", 7)
    who = typical(small_study)
    variants = small_study.table("variants").merge(
        alzheimer_variants(), left_on="variant_id", right_on="rsid"
    )
    people = small_study.participants.dropna(subset="sample_index").set_index("participant_id")
    dosages = read_dosages(small_study, variants["variant_index"], people["sample_index"].astype(int))
    terms = pd.DataFrame(dosages * variants["beta"].to_numpy(), people.index, variants["rsid"])
    own = (terms.loc[who] - terms.mean()) / terms.sum(axis=1).std()
    expected = own[own.abs().nlargest(10).index]

    result = top_variants(small_study, Selection("alzheimer"), who)
    assert result.top["variant_id"].tolist() == expected.index.tolist()
    assert result.top["contribution"].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)
    assert result.rest == pytest.approx(own.sum() - expected.sum(), abs=1e-4)
    assert result.top.iloc[0][["gene", "effect_allele", "copies"]].tolist() == ["APOE", "C", 1]
    assert "APOE" not in set(
        top_variants(small_study, Selection("alzheimer", with_apoe=False), who).top["gene"]
    )


def test_own_measures_are_the_imported_ones_whatever_subset_is_browsed(small_study):
    who = someone(small_study, "apoe == 'e3/e4' and main_ancestry and split == 'training'")
    own = small_study.query("SELECT age, csf_tau FROM visits WHERE participant_id = ?", [who]).dropna()
    for selection in (Selection(), Selection(subset="e3e3", protocol="as-published")):
        panel = participant.measures(Scope(small_study, selection), participant_id=who, measure="csf_tau")
        assert panel.table.to_numpy() == pytest.approx(own.to_numpy())


def test_the_band_holds_four_in_five_values(small_study):
    inside = []
    for who in small_study.participants["participant_id"][:200]:
        course = own_course(small_study, Selection(), who, "adni_ef")
        years = course.age - course.age[0]
        inside.append(
            np.mean(abs(course.value - course.expected(years)) < 1.2816 * course.cohort.fit.spread(years))
        )
    assert np.mean(inside) == pytest.approx(0.8, abs=0.07)


def test_no_view_names_the_person_or_can_be_pinned(trained_study):
    who = typical(trained_study)
    for view in VIEWS:
        panel = view(Scope(trained_study, Selection()), participant_id=who)
        assert view.individual
        assert who not in f"{panel.answer}{panel.notes}{panel.figure.to_json()}{panel.table.to_csv()}"


def test_what_a_person_or_a_score_lacks_is_said(small_study, paquid_study):
    scope, failed = Scope(small_study, Selection()), someone(small_study, "sample_index.isna()")
    assert "failed quality control" in participant.profile(scope, participant_id=failed).answer
    with pytest.raises(NotApplicable, match="no genotypes"):
        participant.variants(scope, participant_id=failed)
    with pytest.raises(InputError, match="nobody"):
        participant.profile(scope, participant_id="' OR true --")
    with pytest.raises(NotApplicable, match="no weights"):
        participant.variants(Scope(paquid_study, Selection()), participant_id="1")
    assert (
        "Ancestry was not assessed"
        in participant.profile(Scope(paquid_study, Selection()), participant_id="1").notes[0]
    )


def test_search_takes_text_literally_and_puts_an_exact_id_first(small_study, paquid_study):
    assert find_people(small_study, " sim000012 ") == (["SIM000012"], 1)
    assert find_people(small_study, "%") == ([], 0)
    offered, matches = find_people(small_study)
    assert (len(offered), matches) == (MATCHES_OFFERED, 1500)
    assert find_people(paquid_study, "50")[0][:2] == ["50", "150"]


def test_an_id_stays_out_of_the_address(browser, small_study, study_copy):
    who = typical(small_study)
    with serving(study_copy(small_study).path) as server:
        tab = new_tab(browser)
        visit(tab, server.link("participant"))
        tab.get_by_placeholder("Search IDs").fill(who)
        tab.keyboard.press("Enter")
        tab.get_by_text("APOE ε3/ε4").wait_for()
        for section in ("Top variants", "ML explanation", "Measures"):
            tab.get_by_text(section, exact=True).click()
            settle(tab)
            assert answers(tab)
            assert not exceptions(tab)
            assert "SIM" not in tab.url
            assert not tab.get_by_role("button", name="Pin").count()
