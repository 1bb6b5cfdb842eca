import io
import re

import numpy as np
import pandas as pd
import pytest

import prsight
from dashboard import answers, exceptions, new_tab, serving, settle, visit
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection
from prsight.analyses.trajectories.grid import trajectory_grid, trajectory_table
from prsight.analyses.trajectories.groups import group_trajectories
from prsight.errors import InputError, NotApplicable, NotEstimable
from prsight.views import trajectories
from prsight.views.panel import Scope

# From the stored visits to the model, with nothing taken from the code under test but the score.
FROM_VISITS = """
suppressMessages(library(lme4))
arguments <- commandArgs(TRUE)
visits <- read.csv(arguments[1])
published <- arguments[2] == "as-published"
slope <- coef(lm(hippocampus ~ icv, visits))[["icv"]]
visits$hippocampus <- visits$hippocampus - slope * visits$icv
visits$csf_ptau <- log10(visits$csf_ptau)
for (measure in c("hippocampus", "csf_ptau", "faq")) {
  y <- visits[[measure]]
  if (published && measure != "faq") y <- (y - min(y, na.rm = TRUE)) / diff(range(y, na.rm = TRUE))
  d <- cbind(visits, y)[!is.na(y) & !is.na(visits$score), ]
  d$first <- ave(d$age, d$participant_id, FUN = min)
  d$years <- d$age - d$first
  model <- y ~ (score + cohort) * years + scale(first) + sex + education + pc1 + pc2 + pc3 + pc4 + pc5
  own <- . ~ . + scale(first):years + (years | participant_id)
  if (published) own <- . ~ . + (1 | participant_id)
  fit <- lmer(update(model, own), d, REML = FALSE, control = lmerControl(optimizer = "bobyqa"))
  table <- coef(summary(fit))[c("score", "score:years"), 1:2]
  if (!published && anyDuplicated(d$family[!duplicated(d$participant_id)])) {
    # The sandwich by family, from the marginal covariance of all the visits.
    x <- getME(fit, "X"); zl <- getME(fit, "Z") %*% getME(fit, "Lambda")
    weighted <- as.matrix(solve(tcrossprod(zl) + Diagonal(nrow(x)), x))
    bread <- solve(crossprod(x, weighted))
    influence <- rowsum(weighted * (d$y - predict(fit, re.form = NA)), d$family) %*% bread
    table[, 2] <- sqrt(colSums(influence^2))[rownames(table)]
  }
  write.table(cbind(table, ngrps(fit)), sep = ",", col.names = FALSE)
}
"""


def imported(folder, visits, **scores):
    visits.to_csv(folder / "visits.csv", index=False)
    ids = visits["participant_id"].unique()
    pd.DataFrame({"participant_id": ids, **scores}).to_csv(folder / "scores.csv", index=False)
    return prsight.import_study(
        folder / "study", phenotypes=[folder / "visits.csv"], scores=[folder / "scores.csv"]
    )


def few_visits(people=60, each=3):
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), each)
    age = rng.uniform(60, 80, people)[person] + np.tile(np.arange(each), people)
    return pd.DataFrame({"participant_id": person, "age": age, "mmse": rng.normal(25, 2, len(person))})


def test_paquid_equals_lme4(paquid_study, shared):
    expected = pd.read_csv(shared / "data" / "paquid" / "expected-mmse.csv", index_col=0)["value"]
    table = prsight.table(paquid_study, "trajectories", measure="mmse").set_index("term")
    ours = [*table.loc["level", ["estimate", "se"]], *table.loc["slope", ["estimate", "se", "deviance"]]]
    assert ours == pytest.approx(
        expected[["level", "level_se", "slope", "slope_se", "deviance"]].tolist(), rel=1e-4
    )
    assert set(trajectory_table(paquid_study, Selection())["measure"]) == {"mmse", "bvrt", "cesd"}


@pytest.mark.parametrize("protocol", ["held-out", "as-published"])
def test_each_protocol_equals_lme4_from_the_visits_on(trained_study, rscript, tmp_path, protocol):
    selection = Selection("PRS_AT", protocol=protocol)
    visits = trained_study.query("FROM visits JOIN participants USING (participant_id)")
    visits["score"] = visits["participant_id"].map(
        select_sample(trained_study, selection, ["PRS_AT"]).scores["PRS_AT"]["value"]
    )
    visits.to_csv(tmp_path / "visits.csv", index=False)
    (tmp_path / "model.R").write_text(FROM_VISITS)
    printed = rscript(tmp_path / "model.R", tmp_path / "visits.csv", protocol)
    expected = pd.read_csv(io.StringIO(printed), header=None, index_col=0).to_numpy()
    table = trajectory_table(trained_study, selection).set_index("measure")
    ours = table.loc[["hippocampus", "csf_ptau", "faq"], ["estimate", "se", "n"]].to_numpy(float)
    assert ours == pytest.approx(expected, rel=1e-3)


def test_the_grid_has_every_score_in_the_same_people_with_both_corrections(trained_study):
    from scipy.stats import false_discovery_control

    grid = trajectory_grid(trained_study, Selection())
    table = grid.table.dropna(subset="p")
    assert grid.table["score"].nunique() == 8
    assert grid.table["measure"].nunique() == 14
    assert "icv" not in set(table["measure"])
    assert (table.groupby("measure")["n"].nunique() == 1).all()
    assert table["n"].max() < 0.75 * len(trained_study.participants)
    assert table["p_bonferroni"].tolist() == pytest.approx(
        np.minimum(grid.scores_tested * table["p"], 1).tolist()
    )
    slopes = table[table["term"] == "slope"]
    assert slopes["p_fdr"].to_numpy() == pytest.approx(false_discovery_control(slopes["p"]))
    amyloid = table.set_index(["score", "measure", "term"]).loc["APOE", "amyloid_centiloid", "level"]
    assert amyloid["standardised"] == pytest.approx(0.4, abs=0.12)


def test_apoe_alone_is_blank_in_e3e3_and_says_why(small_study):
    table = trajectory_table(small_study, Selection(subset="e3e3"))
    assert table.loc[table["score"] == "APOE", "problem"].str.contains("same for everyone").all()
    assert table.loc[table["score"] == "alzheimer", "p"].notna().all()
    with pytest.raises(NotEstimable, match="same for everyone"):
        trajectories.trajectory(Scope(small_study, Selection("APOE", subset="e3e3")))


def test_the_plot_is_in_the_measures_own_unit_under_both_protocols(small_study):
    first = small_study.query("SELECT csf_ptau FROM visits WHERE visit = 0")["csf_ptau"].dropna()
    for protocol in ("held-out", "as-published"):
        result = group_trajectories(small_study, Selection(protocol=protocol), "csf_ptau")
        start, _ = result.fit.mean_course(np.zeros(1), result.fit.mean_score)
        assert result.scale.natural(start)[0] == pytest.approx(np.exp(np.log(first).mean()), rel=0.01)
        assert result.observed["people"].min() >= 10
        answer = trajectories.trajectory(
            Scope(small_study, Selection(protocol=protocol)), measure="csf_ptau"
        ).answer
        assert re.search(r"CSF p-tau [\d.]+% higher at the start", answer)


def test_a_measure_that_fails_costs_only_its_own_rows(tmp_path):
    odd = '<b>"it\'s"; --%{x}'
    visits = few_visits().assign(flat=1.0, csf_tau=np.linspace(-2.5, 9, 180)).rename(columns={"mmse": odd})
    study = imported(tmp_path, visits, mine=np.arange(60) % 7)
    table = trajectory_table(study, Selection()).groupby("measure")["problem"].first()
    assert table[odd] == ""
    assert "constant" in table["flat"]
    assert "negative" in table["csf_tau"]
    assert "<b>" not in "".join(trajectories.grid(Scope(study, Selection())).figure.layout.yaxis.ticktext)
    with pytest.raises(InputError, match="no measure 'nope'"):
        trajectory_table(study, Selection(), "nope")


def test_values_that_cannot_be_used_are_counted(tmp_path):
    visits = few_visits().rename(columns={"mmse": "hippocampus"})
    visits["icv"] = np.where(np.arange(180) < 7, np.nan, np.arange(180) % 11)
    result = group_trajectories(
        imported(tmp_path, visits, mine=np.arange(60) % 7), Selection(), "hippocampus"
    )
    assert result.visits == 173
    assert any("7 values" in note for note in result.notes)


def test_a_study_without_repeated_visits_says_so(tmp_path):
    study = imported(tmp_path, few_visits(each=1), mine=np.arange(60))
    with pytest.raises(NotApplicable, match="one visit a person"):
        trajectories.grid(Scope(study, Selection()))


def test_clicking_a_cell_opens_its_plot_every_time(browser, small_study, study_copy):
    with serving(study_copy(small_study).path) as server:
        tab = new_tab(browser)
        visit(tab, server.link("trajectories?view=grid"))
        for _ in range(2):
            # The second measure's row, in the second score's column.
            box = tab.locator(".scatterlayer .point").nth(3).bounding_box()
            tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
            tab.get_by_text("Lowest third").wait_for(timeout=30_000)
            assert "APOE alone goes with Amyloid PET" in answers(tab)[0]
            assert "measure=amyloid_centiloid" in tab.url
            tab.get_by_text("All scores and measures").click()
            tab.get_by_text("Level at the first measurement").wait_for()
            settle(tab)
        assert not exceptions(tab)
