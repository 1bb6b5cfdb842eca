"""A study of every released format version opens whole. Only that release may add to one of these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prsight
from prsight.report.contents import main_pins
from prsight.report.document import render_report
from prsight.study import manifest, migration
from prsight.study.files import file_digest
from prsight.study.genotypes import read_dosages
from prsight.views.panel import Scope, view_named
from prsight.views.pins import read_pins

FORMATS = Path(__file__).with_name("formats")
PROTOCOLS = {"held-out": "", "as-published": "-as-published"}


@pytest.fixture
def unpacked(tmp_path):
    """A simulated `study` of format 1, beside the tables, answers and scoring file that its release printed.

    It has trained scores, ML-PRS and comparisons under both protocols, importances, SHAP values and pins.
    """
    shutil.unpack_archive(FORMATS / "version-1.zip", tmp_path)
    return tmp_path


def assert_as_printed(folder, name, protocol="held-out", columns=None, **choices):
    stored = pd.read_csv(folder / f"{name}{PROTOCOLS[protocol]}.csv", dtype={"chrom": str})
    stored = stored.dropna(axis=1, how="all")[columns or slice(None)]
    now = prsight.table(folder / "study", name, protocol=protocol, **choices)[list(stored)]
    pd.testing.assert_frame_equal(now.fillna(-1), stored.fillna(-1), check_dtype=False, rtol=1e-6)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_all_that_it_stored_is_as_it_was(unpacked, protocol):
    for name in ("participants", "scores", "ladder", "importance"):
        assert_as_printed(unpacked, name, protocol)
    # Ratios are computed anew, and now allow for cohort and family, but in the very same people.
    assert_as_printed(unpacked, "hazard", protocol, ["score", "n", "events"])
    assert set(prsight.list(unpacked / "study")["status"]) == {"current"}


def test_its_scan_is_repeated_with_the_covariates_that_it_had(unpacked):
    assert_as_printed(unpacked, "gwas", score="PRS_A")


def test_its_genotypes_visits_and_pins_are_there(unpacked):
    study = prsight.Study.open(unpacked / "study")
    variants = study.table("variants")
    frequencies = read_dosages(study, variants["variant_index"]).mean(axis=0) / 2
    assert frequencies == pytest.approx(variants["alt_frequency"].to_numpy(), abs=0.01)
    assert set(study.table("visits")["participant_id"]) == set(study.participants["participant_id"])
    odds, *stored = (
        view_named(pin.view)(Scope(study, pin.selection), **pin.options) for pin in read_pins(study)
    )
    assert odds.figure is not None
    assert [panel.answer for panel in stored] == (unpacked / "answers.txt").read_text("utf-8").splitlines()


def test_its_methods_are_those_of_its_own_release(unpacked):
    study = prsight.Study.open(unpacked / "study")
    report = render_report(study, main_pins(study, prsight.Selection()))
    assert "were adjusted for age, sex and education and reduced" in report
    assert "Made with PRSight 0.1.0." in report


def test_it_can_be_added_to_and_remembers_its_builders(unpacked):
    path = unpacked / "study"
    builders = prsight.table(path, "odds", score="PRS_T")["n"][0]
    prsight.importance(path, outcome="amyloid_positive", grouped=False)
    prsight.remove(path, "again")
    prsight.train(path, seed=5, bootstraps=5, thresholds=[0.01])
    prsight.score(path, unpacked / "exported.txt", name="back")
    assert prsight.table(path, "odds", score="back")["n"][0] == builders


def test_scores_that_it_had_hidden_for_other_data_come_back_labelled(unpacked):
    file = unpacked / "study" / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest["score_sets"]["trained:held-out"]["inputs"] = "other"
    file.write_text(json.dumps(manifest))
    assert "other data" in prsight.table(file.parent, "odds", score="PRS_A")["data_changed"][0]


def test_a_study_that_cannot_be_written_to_opens_and_stays_as_it_is(unpacked, monkeypatch):
    def contents():
        return {file: file.read_bytes() for file in (unpacked / "study").rglob("*") if file.is_file()}

    monkeypatch.setattr(migration, "_is_writable", lambda folder: False)
    before = contents()
    assert len(read_pins(prsight.Study.open(unpacked / "study"))) == 9
    assert contents() == before
    for name in ("scores", "ladder"):
        assert_as_printed(unpacked, name)


def test_a_migration_that_is_cut_short_is_done_again(unpacked, monkeypatch):
    write = manifest.write_atomically

    def all_but_the_manifest(path, *content, **options):
        if path == unpacked / "study" / "manifest.json":
            raise OSError(28, "No space left on device")
        write(path, *content, **options)

    with monkeypatch.context() as patch, pytest.raises(prsight.PRSightError, match="Nothing is lost"):
        patch.setattr(manifest, "write_atomically", all_but_the_manifest)
        prsight.Study.open(unpacked / "study")
    assert_as_printed(unpacked, "ladder")
    assert view_named(read_pins(prsight.Study.open(unpacked / "study"))[0].view).name == "odds"


def test_its_ml_prs_is_not_judged_in_those_who_built_its_panel(unpacked):
    file = unpacked / "study" / "manifest.json"
    manifest = json.loads(file.read_text())
    ml, panel = (manifest["score_sets"][key] for key in ("ml:held-out", "published:again"))
    roles = pd.read_parquet(file.parent / panel["files"]["roles"])
    roles["split"] = np.roll(roles["split"], 7)
    roles.to_parquet(file.parent / "other.parquet")
    panel["files"]["roles"] = f"tables/{file_digest(file.parent / 'other.parquet')[:32]}.parquet"
    (file.parent / "other.parquet").rename(file.parent / panel["files"]["roles"])
    ml["details"]["panel"] = "again"
    file.write_text(json.dumps(manifest))
    split = prsight.table(file.parent, "participants", score="ML-PRS")["split"]
    assert list(split == "test") == list((roles["split"] == "test") & (np.roll(roles["split"], -7) == "test"))
