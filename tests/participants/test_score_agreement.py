import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import cohen_kappa_score

import prsight
from prsight.analyses import agreement
from prsight.analyses.selection import Selection
from prsight.errors import NotApplicable
from prsight.exclusions import Exclusion
from prsight.views import agreement as views
from prsight.views.panel import Scope


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    one, noise, other = rng.normal(size=(3, 300))
    diagnosis = rng.permutation(np.repeat(["CN", "SMC", "LMCI", "dementia", ""], [150, 50, 3, 90, 7]))
    scores = {"one": one + (diagnosis == "dementia"), "<i>other": other, "flat": 2.0}
    return pd.DataFrame({"diagnosis": diagnosis, "twin": scores["one"] + 0.1 * noise, **scores})


@pytest.fixture(scope="module")
def study(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("agreement")
    people[["diagnosis"]].assign(age=70).to_csv(folder / "visits.csv", index_label="participant_id")
    people.drop(columns="diagnosis").to_csv(folder / "scores.csv", index_label="participant_id")
    return prsight.import_study(
        folder / "study", phenotypes=[folder / "visits.csv"], scores=[folder / "scores.csv"]
    )


def test_correlations_equal_scipys(study, people):
    result = agreement.correlations(study, Selection())
    assert len(result.table) == 6
    for row in result.table.itertuples():
        expected = pearsonr(people[row.first], people[row.second])
        assert (row.r, row.ci_low, row.ci_high) == pytest.approx(
            (expected.statistic, *expected.confidence_interval())
        )
    assert any("flat" in note for note in result.notes)


@pytest.mark.parametrize(("percent", "size"), [(33, 100), (10, 30), (5, 15)])
def test_top_groups_equal_a_plain_count(study, people, percent, size):
    for row in agreement.top_groups(study, Selection(), percent).table.itertuples():
        first, second = (people[name].rank(ascending=False) <= size for name in (row.first, row.second))
        assert (row.in_first, row.in_both) == (size, (first & second).sum())
        assert row.kappa == pytest.approx(cohen_kappa_score(first, second))


def test_distributions_leave_out_tiny_groups_and_count_the_undiagnosed(study, people):
    result = agreement.by_diagnosis(study, Selection())
    table = result.table.set_index(["score", "stage"]).loc["one"]
    z = ((people["one"] - people["one"].mean()) / people["one"].std())[people["diagnosis"] == "dementia"]
    assert table["n"].to_dict() == {"CN": 200, "dementia": 90}
    assert table.loc["dementia", ["mean", "median", "se"]].tolist() == pytest.approx(
        [z.mean(), z.median(), z.sem()]
    )
    assert Exclusion("with no diagnosis", 7) in result.notes
    assert "above the unimpaired" in views.distributions(Scope(study, Selection("one"))).answer


def test_a_report_gives_no_figure_that_reveals_a_small_count(study):
    def pair(min_cell):
        panel = views.top_group(Scope(study, Selection("one"), min_cell), percent=20)
        return panel, panel.table.set_index(["Score", "Other score"]).loc["one", "twin"]

    assert 1 <= 60 - pair(0)[1]["Top on both"] <= 4
    panel, hidden = pair(5)
    assert hidden.isna().all()
    assert "twin" not in panel.answer
    assert list(panel.figure.data[1].text).count("·") == 2
    assert "<i>" not in "".join(panel.figure.layout.yaxis.ticktext)


def test_trained_scores_are_compared_in_test_people_only(trained_study):
    test_people = prsight.table(trained_study, "participants").query("split == 'test' and apoe.notna()")
    assert agreement.correlations(trained_study, Selection()).people == len(test_people)


def test_one_score_has_a_distribution_but_nothing_to_agree_with(paquid_study):
    scope = Scope(paquid_study, Selection())
    assert views.distributions(scope).table["People"].sum() == 494  # the others have no diagnosis
    with pytest.raises(NotApplicable, match="needs two scores"):
        views.correlations(scope)
