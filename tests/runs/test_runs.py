"""Runs side by side, each a record that outlasts changes of the data and of the code."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prsight
from noise_cohorts import QUICK, Noise, judged
from prsight.analyses.quality import import_notes
from prsight.cli.main import main
from prsight.errors import InputError
from prsight.ml import catalogue
from prsight.ml.learners import registry
from prsight.report.document import render_report
from prsight.study import results, store
from prsight.views import ml_ladder, odds, training
from prsight.views.panel import Scope
from prsight.views.pins import Pin

ML = {"outcome": "other", "splits": 2, "models": "ols", "panel": "PRS_A", "panel_size": 5}


@pytest.fixture
def noise(tmp_path):
    return Noise.simulate(tmp_path, people=700, variants=600)


@pytest.fixture
def study(noise):
    return prsight.compare(prsight.train(noise.imported(rows=slice(600)), **QUICK), **ML)


def statuses(study):
    runs = prsight.list(study).query("kind == 'run'")
    return dict(zip(runs["name"], runs["why"], strict=True))


def printed(capsys, *words):
    assert main(list(map(str, words))) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_named_runs_stand_together_in_tables_and_figures(study, capsys):
    prsight.train(study, name="b", seed=1, **QUICK)
    prsight.train(study, name="paper", protocol="as-published", **QUICK)
    study = prsight.compare(study, name="b", **{**ML, "panel": "b:PRS_A", "splits": 3})
    table = printed(capsys, "table", study.path, "odds", "--score", "b:PRS_A", "--score", "paper:PRS_A")
    assert list(table["score"]) == ["b:PRS_A", "paper:PRS_A"]
    assert list(table["built_under"].fillna("")) == ["", "as-published"]
    assert set(table["n"]) == {len(judged(study, "b:PRS_A") & judged(study, "paper:PRS_A"))}
    assert judged(study, "b:ML-PRS") == judged(study, "b:PRS_A") != judged(study, "ML-PRS")
    assert prsight.table(study, "ladder").groupby("run")["splits"].max().to_dict() == {"b": 3, "compare": 2}
    assert set(prsight.table(study, "importance", score="b:ML-PRS")["run"]) == {"b"}
    figure = odds.ratios(Scope(study, prsight.Selection("PRS_A", beside=("b:PRS_A",))))
    assert list(figure.table["Score"]) == ["Amyloid PRS", "Amyloid PRS (b)"]
    assert "(b)" in training.weights(Scope(study, prsight.Selection("b:PRS_A", with_apoe=False))).answer


def test_listing_and_removing(small_study, study_copy, capsys):
    path = study_copy(small_study).path
    prsight.train(path, name="b", bootstraps=2, thresholds=[0.01])
    for name in ("b:PRS_V", "alzheimer"):
        assert main(["remove", str(path), name]) == 0
    names = ["b", "b:PRS_A", "b:PRS_T", "b:PRS_N", "b:PRS_AT", "b:PRS_ATNV"]
    assert list(printed(capsys, "list", path)["name"]) == names
    assert set(prsight.Study.open(path).query("SELECT score FROM scores")["score"]) == set(names[1:])
    assert main(["remove", str(path), "c"]) == 2
    assert "It has: b, b:PRS_A" in capsys.readouterr().err
    prsight.remove(path, "b")
    assert prsight.list(prsight.import_study(path, name="Renamed")).empty


@pytest.mark.parametrize("name", ["", "a:b", "a/b", "compare", "PRS_A", "x" * 81])
def test_a_name_that_would_confuse_is_refused(study, name):
    with pytest.raises(InputError, match="name"):
        prsight.train(study, name=name)


@pytest.mark.parametrize("verb", ["train", "compare"])
def test_a_stopped_run_replaces_nothing(study, verb):
    def stop_at_the_end(fraction, message):
        if fraction >= 0.9:
            raise KeyboardInterrupt

    before = prsight.table(study, "ladder")
    with pytest.raises(KeyboardInterrupt):
        getattr(prsight, verb)(study, **(QUICK if verb == "train" else ML), seed=4, progress=stop_at_the_end)
    assert prsight.Study.open(study.path).manifest == study.manifest
    pd.testing.assert_frame_equal(prsight.table(study, "ladder"), before)


def test_a_change_marks_only_the_runs_that_read_it(noise, study):
    def imported(**columns):
        return noise.imported(rows=slice(600), visits=noise.visits.assign(**columns))

    before = prsight.table(study, "ladder")
    assert statuses(imported(unused=1.0, education=np.nan)) == {"train": "", "compare": ""}
    assert statuses(imported(marker=noise.visits["marker"] + 1)) == {"train": "marker", "compare": ""}
    changed = imported(other=-noise.visits["other"])
    assert statuses(changed) == {"train": "", "compare": "other"}
    pd.testing.assert_frame_equal(prsight.table(changed, "ladder"), before.assign(data_changed="other"))
    assert list(prsight.table(changed, "odds", score=["PRS_A", "ML-PRS"])["data_changed"]) == ["", "other"]
    assert "before the data changed (other)" in ml_ladder.ladder(Scope(changed, prsight.Selection())).footnote
    assert statuses(imported()) == {"train": "", "compare": ""}


def test_models_follow_new_genotypes_without_being_refitted(noise, study):
    def raw(study):
        return prsight.table(study, "scores").pivot(index="participant_id", columns="score", values="raw")

    before = raw(study)
    after = raw(noise.imported(variants=slice(None, None, -1), swap=True))
    assert len(after.dropna()) == 700
    pd.testing.assert_frame_equal(after[:600], before, atol=1e-6)
    # Too few variants are left to apply them, so the values stay.
    pd.testing.assert_frame_equal(raw(noise.imported(variants=slice(30))), after)


def test_scores_with_apoe_follow_new_genotypes_too(compared_study, study_copy, tmp_path):
    from prsight.simulate.files import write_cohort

    study = study_copy(compared_study)
    files = write_cohort(tmp_path, "teaching", 0, people=1500, variants=2000)
    files.bed.with_suffix(".bim").write_text(files.bed.with_suffix(".bim").read_text().replace("sim", "var"))
    again = prsight.import_study(
        study.path,
        genotypes=files.bed,
        kinship=files.pedigree,
        build="GRCh38",
        simulated=files.truth,
        replace=True,
    )
    assert "genotypes" in statuses(again)["train"]
    every_form = "SELECT * FROM scores ORDER BY score, protocol, threshold, with_apoe, participant_id"
    pd.testing.assert_frame_equal(again.query(every_form), compared_study.query(every_form), atol=1e-6)


def test_a_renamed_measure_erases_no_marker(noise, study):
    renamed = noise.imported(with_map=False, visits=noise.visits.rename(columns={"marker": "abeta"}))
    assert renamed.markers == study.markers
    assert any("no longer have marker" in note for note in import_notes(renamed))
    assert len(prsight.table(renamed, "odds", score="PRS_A", with_apoe=False)) == 1
    with pytest.raises(InputError, match="no measure named 'marker'"):
        prsight.train(renamed)


def test_a_changed_grid_refits_and_the_report_states_the_one_that_was_used(study, monkeypatch):
    def report(study):
        return render_report(study, [Pin("ladder", prsight.Selection(), {})])

    options = {**ML, "models": "lasso"}
    study = prsight.compare(study, **options)
    lasso = replace(catalogue.REGRESSORS["lasso"], grid={"alpha": (1e-7,)})
    monkeypatch.setitem(catalogue.REGRESSORS, "lasso", lasso)
    assert "alpha [0.1, 0.03" in report(study)
    before = prsight.table(study, "ladder")["mean"].iloc[-1]
    with prsight.workers(count=1):
        study = prsight.compare(study, **options)
    assert "alpha [1e-07]" in report(study)
    assert prsight.table(study, "ladder")["mean"].iloc[-1] != before
    recorded = json.loads(prsight.list(study).query("method == 'comparison'")["settings"].iloc[0])
    assert recorded["grids"] == {"lasso": {"alpha": [1e-7]}}


def test_other_code_computes_anew_and_keeps_the_runs(study, monkeypatch):
    calls = []
    count = results.cached()(lambda study: calls.append(1) or len(calls))
    before = prsight.table(study, "ladder")
    assert count(study) == count(prsight.Study.open(study.path)) == 1
    monkeypatch.setattr(store, "code_digest", lambda: "other code")
    assert count(prsight.Study.open(study.path)) == 2
    pd.testing.assert_frame_equal(prsight.table(study.path, "ladder"), before)


def test_a_learner_that_fails_is_named(study, monkeypatch):
    def broken(*arguments):
        raise np.linalg.LinAlgError

    monkeypatch.setitem(registry.LEARNERS, "pls", broken)
    with prsight.workers(count=1):
        study = prsight.compare(study, **{**ML, "models": "ols,xgboost,pls"})
    assert "Partial least squares could not be fitted" in " ".join(
        prsight.table(study, "ladder").attrs["notes"]
    )


def test_a_removed_supplied_score_stays_away(tmp_path):
    for name, value in (("first", 1), ("second", 1), ("first", 2)):
        (tmp_path / "scores.csv").write_text(f"id,{name}\na,{value}\nb,0\n")
        study = prsight.import_study(tmp_path / "study", scores=tmp_path / "scores.csv")
        assert list(prsight.list(study)["name"]) == [name]
        prsight.remove(study, name)
