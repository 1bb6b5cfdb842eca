import re

import pytest

import prsight
from prsight.analyses.selection import Selection
from prsight.analyses.training.results import trained_run
from prsight.errors import NotComputed, NotEstimable
from prsight.views import protocols, scan, split, training
from prsight.views.panel import Scope

VIEWS = [
    *(training.summary, training.thresholds, training.loadings, training.weights, split.cohort),
    *(scan.manhattan, scan.qq, scan.funnel, scan.selection),
    *(protocols.side_by_side, protocols.odds, protocols.differences),
]
SELECTIONS = [
    Selection(),
    Selection("PRS_V", 5e-5, subset="e3e3"),
    Selection("alzheimer", protocol="as-published", subset="e4", ancestry="main"),
    Selection("PRS_AT", 0.01, with_apoe=False, protocol="as-published"),
]


@pytest.mark.parametrize("selection", SELECTIONS)
def test_every_view_gives_a_sentence(trained_study, selection):
    for view in VIEWS:
        try:
            answer = view(Scope(trained_study, selection)).answer
        except NotEstimable as error:
            assert selection != Selection() or view is scan.selection
            answer = str(error)
        assert answer.endswith(".") and not re.search(r"\b(nan|None|inf)\b", answer)


def test_the_funnel_and_the_manhattan_plot_agree_with_the_full_scan(trained_study):
    scope = Scope(trained_study, Selection("PRS_A", 0.01))
    gwas = prsight.table(trained_study, "gwas", score="PRS_A")
    passed = scan.funnel(scope).table.set_index("p-threshold")["Passed"]
    assert passed.to_dict() == {threshold: (gwas["p"] <= threshold).sum() for threshold in passed.index}
    assert (
        scan.manhattan(scope).table["Variant"][:20].tolist() == gwas.nsmallest(20, "p")["variant_id"].tolist()
    )


def test_table_one_counts_everyone_and_withholds_small_cells_when_shared(trained_study):
    panel = split.cohort(Scope(trained_study, Selection()))
    shown = int(panel.table.set_index("Characteristic").loc["People", "All"].replace(",", ""))
    left_out = sum(each.count for each in panel.exclusions)
    assert shown + left_out == len(trained_study.participants)

    def small_cells(table):
        return table.stack().str.fullmatch(r"[1-4] \(\d+%\)").sum()

    assert (
        small_cells(panel.table) > 0 == small_cells(split.cohort(Scope(trained_study, Selection(), 5)).table)
    )


def test_no_signal_is_a_result_and_the_other_protocol_is_offered_with_the_same_settings(tmp_path):
    study = prsight.demo(tmp_path / "null", preset="null", variants=1000)
    study = prsight.train(study, bootstraps=5, thresholds=[1e-9], seed=3)
    scope = Scope(study, Selection("PRS_A"))
    assert training.summary(scope).answer.startswith("No polygenic signal beyond APOE")
    assert "is APOE alone" in training.weights(scope).answer
    with pytest.raises(NotComputed) as asked:
        protocols.side_by_side(scope)
    options = trained_run(study, "held-out").settings.as_options()
    assert {**asked.value.params, "covariates": options["covariates"]} == {
        **options,
        "protocol": "as-published",
        "name": "train",
    }
    assert "468 people" in split.outlook(scope, **options).answer
