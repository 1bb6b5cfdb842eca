"""No choice of selectors gives a traceback, and nothing shareable gives a person away."""

import itertools
import random
import re
from dataclasses import replace

import prsight
from prsight.analyses.selection import Selection
from prsight.errors import PRSightError
from prsight.labels import SUBSETS
from prsight.protocols import PROTOCOLS
from prsight.schema import THRESHOLDS
from prsight.study.scores import score_names
from prsight.views.panel import Scope, all_views

AMYLOID = "amyloid_centiloid"
VIEWS = all_views()
OF_ANY_STUDY = {
    "overview",
    "cohort",
    "flow",
    "files",
    "unmatched-ids",
    "protocol-differences",
    "participant-profile",
}
OF_VISITS_AND_A_SCORE = {
    *("odds", "odds-by-quantile", "hazard", "hazard-check", "kaplan-meier", "median-age", "onset"),
    *("risk-groups", "risk-gain", "risk-calibration", "decision-curve", "trajectory", "trajectory-grid"),
    *("by-diagnosis", "missing-values", "participant-measures", "league", "linear", "linear-by-quantile"),
}
OF_GENOTYPES = {"variant-qc", "relatives", "apoe-checks", "match-log", "participant-variants"}


def selections(study, count):
    scores = [None, "APOE", "PRS_A", "ML-PRS", *score_names(study)]
    samples, ancestries = ("test", "discovery"), ("all", "main")
    choices = (scores, (None, *THRESHOLDS[::3]), (True, False), SUBSETS, PROTOCOLS, samples, ancestries)
    drawn = random.Random(0).sample(list(itertools.product(*choices)), count)
    return [Selection(), Selection(subset="e3e3"), *(Selection(*choice) for choice in drawn)]


def panels(study, selection, min_cell=0):
    """Every view that has something to show. The others must have said why."""
    measured = study.participants["participant_id"]
    if AMYLOID in study.measures:
        measured = study.query(f"SELECT participant_id FROM visits WHERE {AMYLOID} IS NOT NULL").iloc[:, 0]
    person = {"participant_id": measured.iloc[-1]}
    for view in VIEWS.values():
        options = person if "participant_id" in view.build.__annotations__ else {}
        options = {"outcome": "amyloid_positive"} if view.name == "roc" and study.measures else options
        outcome = study.measures[-1] if view.name.startswith("linear") and study.measures else None
        try:
            yield view, view(Scope(study, replace(selection, outcome=outcome), min_cell), **options)
        except PRSightError as error:
            assert str(error).endswith("."), view.name


def drawn_by(study, count):
    """The views that draw for each selection, the default one first."""
    drawn = []
    for selection in selections(study, count):
        drawn.append(set())
        for view, panel in panels(study, selection):
            words = " ".join([panel.answer, panel.caption, panel.footnote])
            assert not re.search(r"\b(nan|inf|None(?! of))\b|\de\+\d", words), (view.name, selection, words)
            drawn[-1].add(view.name)
    return drawn


def test_a_study_with_everything(compared_study):
    default, e3e3, *others = drawn_by(compared_study, 8)
    assert default == set(VIEWS)
    assert e3e3 == set(VIEWS)
    assert all(OF_ANY_STUDY | {"variant-qc", "training-summary"} <= drawn for drawn in others)


def test_a_study_without_genotypes(paquid_study):
    assert drawn_by(paquid_study, 12)[0] == OF_ANY_STUDY | OF_VISITS_AND_A_SCORE


def test_a_study_of_genotypes_alone(shared, tmp_path):
    study = prsight.import_study(tmp_path / "s", genotypes=[shared / "data/1000g-ad/ad68.bed"])
    assert drawn_by(study, 6)[0] == OF_ANY_STUDY | OF_GENOTYPES | {
        "correlations",
        "top-group",
        "missing-values",
    }


def test_a_study_too_small_for_most_questions(tmp_path):
    study = prsight.demo(tmp_path / "s", preset="null", people=100, variants=600)
    assert drawn_by(study, 12)[0] >= OF_ANY_STUDY | OF_GENOTYPES | {"odds", "hazard", "trajectory"}


def test_no_shareable_view_holds_an_id_or_a_point_a_person(compared_study):
    ids = set(compared_study.participants["participant_id"])
    for view, panel in panels(compared_study, Selection(), min_cell=5):
        if view.individual:
            continue
        figure = panel.figure.to_json() if panel.figure else ""
        table = "" if panel.table is None else panel.table.to_csv()
        assert not ids & set(re.findall(r"[\w-]+", f"{panel.answer} {panel.notes} {figure} {table}")), (
            view.name
        )
        # The scan's points are variants, and the icon arrays' are hundredths.
        if panel.figure and view.name not in ("manhattan", "qq", "selection-frequencies", "risk-groups"):
            drawn = [trace.x for trace in panel.figure.data if getattr(trace, "x", None) is not None]
            assert max(map(len, drawn), default=0) < len(ids) / 4, view.name
