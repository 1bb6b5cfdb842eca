import re
from itertools import pairwise

import pandas as pd
import pytest
from table_files import VISITS, write, write_bed

import prsight
from prsight.analyses.quality import missingness
from prsight.analyses.quality_flow import participant_flow
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import NotApplicable
from prsight.views import quality, quality_genetics
from prsight.views.panel import Scope, View

VIEWS = [
    view for module in (quality, quality_genetics) for view in vars(module).values() if isinstance(view, View)
]


@pytest.mark.parametrize(
    "selection",
    [
        Selection("alzheimer"),
        Selection("APOE", subset="e4"),
        Selection("PRS_A", subset="e3e3", ancestry="main"),
        Selection("PRS_A", protocol="as-published", sample="discovery"),
    ],
)
def test_the_flow_adds_up_and_ends_at_the_people_analysed(trained_study, selection):
    steps = participant_flow(trained_study, selection)
    assert all(before.count - sum(step.excluded.values()) == step.count for before, step in pairwise(steps))
    assert steps[-1].count == len(
        select_sample(trained_study, selection, [selected_score(trained_study, selection)]).people
    )


def test_each_exclusion_has_its_reason_and_small_ones_stay_out_of_reports(tmp_path):
    ids = [f"p{number}" for number in range(43)]
    study = prsight.import_study(
        tmp_path / "study",
        phenotypes=write(tmp_path, "v.csv", "id,age\n" + "".join(f"{name},70\n" for name in ids)),
        genotypes=write_bed(tmp_path, [*ids[2:], "stranger"]),
        scores=write(tmp_path, "s.csv", "id,prs\n" + "".join(f"{name},{name[1:]}\n" for name in ids[3:])),
        gwas_members=write(tmp_path, "prs.txt", "\n".join(ids[-6:])),
        build="GRCh38",
    )
    assert [(step.count, step.excluded) for step in participant_flow(study, Selection("prs"))] == [
        (44, {}),
        (43, {"in genotypes but without visits": 1}),
        (40, {"with no genotype sample": 2, "who lack a score": 1}),
        (34, {"who were in a score's own GWAS": 6}),
    ]
    shared = quality.flow(Scope(study, Selection("prs"), min_cell=5))
    assert set(shared.table["People"]) == {"45", "40", "35", "<5", "5"}
    assert not re.search(r"\b(44|43|34)\b", shared.answer)
    table = quality.missingness(Scope(study, Selection(), min_cell=5)).table.set_index("Column")
    assert table.loc["APOE"].isna().all()


def test_missingness_equals_a_plain_count(small_study):
    visits, counts = small_study.table("visits"), missingness(small_study).set_index("column")
    for measure in small_study.measures:
        present = visits[visits[measure].notna()]
        assert counts.loc[measure].tolist() == [present["participant_id"].nunique(), len(present)]


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)
def test_each_view_answers_or_says_what_the_study_lacks(tmp_path, small_study, view):
    assert view(Scope(small_study, Selection())).answer.endswith(".")
    parts = {
        "phenotypes": write(tmp_path, "v.csv", VISITS),
        "genotypes": write_bed(tmp_path, ["a", "b", "c"]),
        "scores": write(tmp_path, "s.csv", "id,prs\na,1\nb,1\n"),
    }
    for part, path in parts.items():
        study = prsight.import_study(tmp_path / part, **{part: path}, build="GRCh38")
        try:
            sentence = view(Scope(study, Selection())).answer
        except NotApplicable as error:
            sentence = str(error)
        assert sentence.endswith(".") and "nan" not in sentence


def test_markup_in_a_column_name_is_drawn_as_text(tmp_path):
    pd.DataFrame({"id": ["a", "b"], "<b>x</b>": [1, None]}).to_csv(tmp_path / "v.csv", index=False)
    study = prsight.import_study(tmp_path / "study", phenotypes=tmp_path / "v.csv")
    figure = quality.missingness(Scope(study, Selection())).figure
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;x&lt;/b&gt;",)
