"""Subtracting one figure of a report from another finds no small group."""

import re

import numpy as np
import pandas as pd
import pytest
from count_audit import Audit, table_in

import prsight
from outcomes.dementia_cohorts import simulate, study_of
from prsight.analyses.selection import Selection
from prsight.cli.main import main
from prsight.report.contents import main_pins
from prsight.report.document import render_report
from prsight.views.panel import all_views
from prsight.views.pins import Pin, toggle_pin

SUBSETS = [Selection(subset=subset) for subset in ("all", "e4", "non-e4")]


def sections(report):
    return re.findall(r"<section>.*?</section>", report.partition("<body>")[2], re.DOTALL)


def test_a_report_of_pinned_subsets_holds_no_exact_count(compared_study):
    pins = [pin for selection in SUBSETS for pin in main_pins(compared_study, selection)]
    pins += [
        Pin(name, Selection(subset="e3e3"), {}) for name in ("training-people", "ml-people", "match-log")
    ]
    pins.append(Pin("odds", Selection(protocol="as-published"), {}))
    report = render_report(compared_study, pins)
    assert len(sections(report)) >= len(pins) - 2  # A subset may be too small for its curves.
    assert Audit().report(report) == []
    assert "<b>Rounded counts.</b>" in report


def test_the_methods_are_audited_too(compared_study):
    report = render_report(compared_study, [Pin("ladder", Selection(), {})], exact_counts=True)
    assert any("were compared in" in found for found in Audit().report(report))


def test_a_reason_for_leaving_a_view_out_holds_no_exact_count(tmp_path):
    study = prsight.demo(tmp_path / "s", people=103, variants=600)
    pins = [Pin("training-outlook", Selection(), {})]
    assert Audit().report(render_report(study, pins, exact_counts=True))
    report = render_report(study, pins)
    assert "genotyped people have all markers" in report
    assert Audit().report(report) == []


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Studies of the same 398 people, and of one to four more who have neither APOE nor a score."""
    people = simulate(398, 3)
    extra = people.head(1).assign(e4=np.nan, score=np.nan, event=False, died=False, entry=51.0)
    extra["exit"] = 51 + people["years"].median()
    return {
        more: study_of(
            tmp_path_factory.mktemp("twin"), pd.concat([people, *[extra] * more], ignore_index=True)
        )
        for more in (1, 2, 3, 4)
    }


def left_out_by_subtraction(study, exact_counts):
    pins = [Pin("overview", Selection(), {}), *(Pin("odds", each, {}) for each in SUBSETS[1:])]
    answers = re.findall(r'class="answer">\D*(\d+)', render_report(study, pins, exact_counts=exact_counts))
    everyone, carriers, others = map(int, answers)
    return everyone - carriers - others


def test_the_subtraction_works_on_exact_counts_only(twins):
    assert [left_out_by_subtraction(study, True) for study in twins.values()] == list(twins)
    assert len({left_out_by_subtraction(study, False) for study in twins.values()}) == 1


def test_studies_that_differ_by_a_few_people_give_the_same_report(twins):
    # Table 1's means are of those few too.
    names = [name for name, view in all_views().items() if not view.individual and name != "cohort"]
    pins = [Pin(name, selection, {}) for selection in SUBSETS[:2] for name in names]

    def anonymous(study):
        body = render_report(study, pins).partition("<body>")[2]
        # Files' digests, the figures' random IDs, and the workbook with its time of writing.
        return re.sub(r'[0-9a-f]{64}|[0-9a-f-]{36}|octet-stream[^"]*', "", body)

    fewest, most = anonymous(twins[1]), anonymous(twins[4])
    assert fewest.count("<section>") >= 30
    assert fewest.splitlines() == most.splitlines()


def test_exact_counts_are_asked_for_by_name_and_still_withhold_small_ones(twins, study_copy, tmp_path):
    study = study_copy(twins[3])
    for name in ("overview", "odds", "flow"):
        toggle_pin(study, Pin(name, Selection(), {}))
    main(["report", str(study.path), "--out", str(tmp_path), "--exact-counts"])
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    overview, odds, flow = sections(report)
    assert "<b>Exact counts.</b>" in report and "A study of 401 people" in overview
    assert "<5" in table_in(overview).to_numpy()
    assert "fewer than 5 who lack a score" in odds
    assert set(table_in(flow)["People"]) == {"400", "<5"}
    assert "p000" not in re.sub(r'href="[^"]*"', "", report.partition("<body>")[2])

    report = prsight.write_report(study, out=tmp_path).read_text(encoding="utf-8")
    assert "A study of 400 people" in report
    assert set(table_in(sections(report)[1])["counts"]) == {"rounded to 5"}
