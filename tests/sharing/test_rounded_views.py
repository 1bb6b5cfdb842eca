"""No view gives an exact count of people to a report, unless the owner asks for that."""

from contextlib import suppress

import numpy as np
import pytest
from count_audit import Audit

from outcomes.dementia_cohorts import simulate, study_of
from prsight.analyses.selection import Selection
from prsight.errors import PRSightError
from prsight.estimates import Z_95
from prsight.views.panel import Scope, all_views, view_named

VIEWS = {name: view for name, view in all_views().items() if not view.individual}
SELECTIONS = [
    Selection(),
    Selection(subset="e3e3"),
    Selection("alzheimer", subset="e4", ancestry="main"),
    Selection(subset="non-e4", protocol="as-published"),
]
# Yes-or-no outcomes, whole-number measures and narrower groups give counts back in other ways.
OPTIONS = [{"outcome": "amyloid_positive"}, {"measure": "faq"}, {"stage": "mci"}, {"time_scale": "years"}]


def panels(scope):
    """By view and options, all that can be drawn."""
    drawn = {}
    for name, view in VIEWS.items():
        for options in [{}, *(each for each in OPTIONS if set(each) <= set(view.build.__annotations__))]:
            with suppress(PRSightError):
                asked = scope.choosing(outcome="faq") if name.startswith("linear") else scope
                drawn[name, *options] = view(asked, **options)
    return drawn


def findings(scope):
    audit = Audit(scope.min_cell or 5)
    return {name: found for name, panel in panels(scope).items() if (found := audit.panel(panel))}


@pytest.mark.parametrize("selection", SELECTIONS)
def test_no_exact_count_is_left(compared_study, selection):
    assert findings(Scope(compared_study, selection, 5)) == {}


def test_nor_is_one_that_happens_to_be_a_multiple_of_five(compared_study):
    assert findings(Scope(compared_study, Selection(), 7)) == {}


def test_the_audit_does_find_exact_counts(compared_study):
    found = findings(Scope(compared_study, Selection(), 5, exact_counts=True))
    assert len({name for name, *_ in found}) > len(VIEWS) / 2
    for name in (("trajectory", "measure"), ("ml-calibration", "outcome"), ("top-group",)):
        assert any("is out of" in each for each in found[name]), name


def test_every_view_still_draws(compared_study):
    rounded, exact = (panels(Scope(compared_study, Selection(), 5, kind)) for kind in (False, True))
    assert {name for name, *_ in rounded} == set(VIEWS)
    assert [name for name in rounded if rounded[name].figure] == [
        name for name in exact if exact[name].figure
    ]


def drawn(study, name, min_cell=5, **options):
    return view_named(name)(Scope(study, Selection(), min_cell), **options)


def count_before(word, text):
    return int(text.partition(f" {word}")[0].split()[-1].replace(",", ""))


def is_rounded(counts):
    return np.allclose(np.asarray(counts, dtype=float) / 5, np.round(np.asarray(counts, dtype=float) / 5))


def test_model_estimates_keep_their_value(compared_study):
    for name in ("odds", "hazard", "odds-by-quantile", "trajectory-grid", "ladder", "interaction-tests"):
        shared, own = (
            drawn(compared_study, name, min_cell).table.filter(regex="ratio|CI|^p$|Estimate|Gain|Effect$")
            for min_cell in (5, 0)
        )
        assert shared.shape[1] >= 4 and shared.equals(own), name


def test_kappa_follows_from_the_counts_on_show(compared_study):
    panel, people = drawn(compared_study, "top-group"), drawn(compared_study, "correlations").answer
    first, second, both, kappa = panel.table.dropna().iloc[:, 2:].to_numpy(float).T
    by_chance = first * second / count_before("people", people)
    assert kappa == pytest.approx((both - by_chance) / ((first + second) / 2 - by_chance))


def test_sensitivities_are_of_rounded_counts(compared_study):
    panel = drawn(compared_study, "amyloid-accuracy")
    shares = panel.table.set_index("Measure")["In 100"] / 100
    words = panel.caption.partition("In this cohort ")[2]
    positives, scanned = count_before("of", words), count_before("first", words)
    assert is_rounded([*shares["Sensitivity"] * positives, *shares["Specificity"] * (scanned - positives)])


def test_net_benefit_is_of_rounded_counts(compared_study):
    panel = drawn(compared_study, "decision-curve")
    people = count_before("people,", panel.caption)
    threshold, *benefits = panel.table.to_numpy().T
    # That is the cases found times (100 − threshold), less the false alarms times the threshold.
    assert is_rounded(np.array(benefits) / 100 * people * (100 - threshold))


def test_a_curve_never_steps_on_fewer_than_five_diagnoses(compared_study):
    panel = drawn(compared_study, "kaplan-meier", time_scale="years")
    exact = drawn(compared_study, "kaplan-meier", 0, time_scale="years").curves
    for group, curve in panel.curves.groupby("Group"):
        third = panel.table.set_index("Group").loc[group]
        falls = -np.diff(curve["Free of dementia"])
        assert falls[falls > 0].min() > 4 / third["People"]
        own = exact[exact["Group"] == group]
        truth = np.interp(curve["Years"], own["Years"], own["Free of dementia"])
        assert (truth >= curve["95% CI from"]).all() and (truth <= curve["95% CI to"]).all()


def test_intervals_that_depend_on_the_count_alone_do_not_give_it(tmp_path):
    study = study_of(tmp_path, simulate(333, 0))
    r, _, high = drawn(study, "correlations").table.iloc[0, 2:]
    assert (Z_95 / (np.arctanh(high) - np.arctanh(r))) ** 2 + 3 == pytest.approx(335)
    exact, shared = (drawn(study, "hazard-check", min_cell).table for min_cell in (0, 5))
    assert exact["Diagnoses"].nunique() == 2
    assert np.ptp(shared["95% CI to"] - shared["95% CI from"]) < 1e-9
    assert shared["Diagnoses"].nunique() == 1


def test_the_outlook_is_that_of_the_rounded_scan(compared_study):
    rounded, exact = (drawn(compared_study, "training-outlook", min_cell) for min_cell in (7, 0))
    is_same_size = count_before("people", rounded.answer) == count_before("people", exact.answer)
    assert rounded.table.equals(exact.table) == is_same_size
