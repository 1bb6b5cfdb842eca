"""No choice of selectors gives a traceback, and nothing shareable gives a person away."""

import itertools
import pkgutil
import random
import re
from importlib import import_module

import prsight
import prsight.views
from prsight.analyses.selection import Selection
from prsight.errors import PRSightError
from prsight.labels import SUBSETS
from prsight.protocols import PROTOCOLS
from prsight.schema import THRESHOLDS
from prsight.study.scores import score_names
from prsight.views.panel import Scope, View

MODULES = [
    import_module(f"prsight.views.{found.name}") for found in pkgutil.iter_modules(prsight.views.__path__)
]
VIEWS = {item.name: item for module in MODULES for item in vars(module).values() if isinstance(item, View)}


def selections(study, count):
    scores = [None, "APOE", "PRS_A", "ML-PRS", *score_names(study)]
    samples, ancestries = ("test", "discovery"), ("all", "main")
    choices = (scores, (None, *THRESHOLDS[::3]), (True, False), SUBSETS, PROTOCOLS, samples, ancestries)
    drawn = random.Random(0).sample(list(itertools.product(*choices)), count)
    return [Selection(), Selection(subset="e3e3"), *(Selection(*choice) for choice in drawn)]


def panels(study, selection, min_cell=0):
    """Every view that has something to show. The others must have said why."""
    person = {"participant_id": study.participants["participant_id"].iloc[-1]}
    for view in VIEWS.values():
        options = person if "participant_id" in view.build.__annotations__ else {}
        try:
            yield view, view(Scope(study, selection, min_cell), **options)
        except PRSightError as error:
            assert str(error).endswith("."), view.name


def check_views(study, count):
    shown = 0
    for selection in selections(study, count):
        for view, panel in panels(study, selection):
            words = " ".join([panel.answer, panel.caption, *panel.notes])
            assert not re.search(r"\b(nan|inf|None(?! of))\b|\de\+\d", words), (view.name, selection, words)
            shown += 1
    assert shown


def test_a_study_with_everything(compared_study):
    check_views(compared_study, 8)


def test_a_study_without_genotypes(paquid_study):
    check_views(paquid_study, 12)


def test_a_study_of_genotypes_alone(shared, tmp_path):
    check_views(prsight.import_study(tmp_path / "s", genotypes=[shared / "data/1000g-ad/ad68.bed"]), 6)


def test_a_study_too_small_for_most_questions(tmp_path):
    check_views(prsight.demo(tmp_path / "s", preset="null", people=100, variants=600), 12)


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
        if panel.figure and not view.name.startswith(("scan.", "risk.")):
            drawn = [trace.x for trace in panel.figure.data if getattr(trace, "x", None) is not None]
            assert max(map(len, drawn), default=0) < len(ids) / 4, view.name
