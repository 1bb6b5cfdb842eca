"""No route leads weights back to being judged in the people who built them, and none bars anyone else."""

import shutil

import numpy as np
import pandas as pd
import pytest

import prsight
from noise_cohorts import QUICK, Noise, in_set, judged
from prsight.errors import InputError


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    noise = Noise.simulate(tmp_path_factory.mktemp("noise"))
    return noise, prsight.train(noise.imported(rows=slice(700)), **QUICK)


@pytest.fixture
def trained(original, tmp_path):
    """The cohort, a study of its first 700 people, the builders of that study's PRS_A, and its file."""
    noise = Noise(tmp_path, original[0].calls.copy(), original[0].visits.copy())
    study = prsight.Study.open(shutil.copytree(original[1].path, tmp_path / "study"))
    return noise, study, in_set(study, "training", "validation"), noise.exported(study)


def p_of(study, score):
    return prsight.table(study, "odds", score=score)["p"][0]


def everyone(study):
    return set(study.participants["participant_id"])


def test_a_file_is_known_after_its_run_was_replaced_and_removed(trained):
    _, study, builders, file = trained
    prsight.remove(prsight.train(study, seed=1, **QUICK), "train")
    study = prsight.score(study, file, name="back", no_overlap=True)
    assert judged(study, "back") == everyone(study) - builders
    assert p_of(study, "back") > 0.01


@pytest.mark.parametrize(("unit", "decimals"), [(1, 4), (1, 2), (10, 3)])
def test_it_is_known_by_its_numbers_after_a_spreadsheet_has_had_it(trained, unit, decimals):
    _, study, builders, file = trained
    rows = pd.read_csv(file, sep="\t", comment="#").sample(frac=0.9, random_state=0)
    rows["effect_weight"] *= unit
    rows[["rsID", "effect_allele", "effect_weight"]].round(decimals).to_csv(file, index=False)
    study = prsight.score(study, file, name="back")
    assert judged(study, "back") == everyone(study) - builders


def test_the_studys_own_scan_is_known_too(trained, tmp_path):
    noise, study, builders, _ = trained
    prsight.table(study, "gwas").to_csv(tmp_path / "scan.csv", index=False)
    study = prsight.score(study, tmp_path / "scan.csv", name="scan")
    assert judged(study, "scan") == everyone(study) - builders
    with pytest.raises(InputError, match="--trained-in"):
        prsight.score(noise.imported("other"), tmp_path / "scan.csv", name="scan")


def test_other_weights_on_the_same_variants_bar_nobody(trained):
    _, study, _, file = trained
    rows = pd.read_csv(file, sep="\t", comment="#")
    rows.assign(effect_weight=rows["effect_weight"].to_numpy()[::-1]).to_csv(file, index=False)
    study = prsight.score(study, file, name="theirs")
    assert judged(study, "theirs") == everyone(study)


def test_another_study_must_be_told_where_it_was_trained(trained):
    noise, study, builders, file = trained
    other = noise.imported("other")
    with pytest.raises(InputError, match=r"--trained-in.*--no-overlap"):
        prsight.score(other, file, name="x")
    with pytest.raises(InputError, match="did not train"):
        prsight.score(other, file, name="x", trained_in=other)
    assert p_of(prsight.score(other, file, name="lie", no_overlap=True), "lie") < 1e-8
    with pytest.raises(InputError, match="--trained-in"):  # The mark survives a second export.
        prsight.score(noise.imported("third"), noise.exported(other.path, "lie"), name="x")
    other = prsight.score(other, file, name="x", trained_in=study)
    assert judged(other, "x") == everyone(other) - builders
    assert p_of(other, "x") > 0.01


@pytest.mark.parametrize("name", ["study", "other"])
def test_builders_are_found_under_each_others_ids(trained, name):
    noise, study, builders, file = trained
    noise.visits["participant_id"] = np.roll(noise.visits["participant_id"], -250)
    renamed = noise.imported(name, variants=slice(None, None, -1), swap=True)
    renamed = prsight.score(renamed, file, name="x", trained_in=study.path if name == "other" else None)
    expected = everyone(renamed) - {f"p{(int(person[1:]) + 250) % 900:05}" for person in builders}
    assert all(
        judged(renamed, score) == expected for score in prsight.list(renamed).query("kind == 'score'")["name"]
    )


def test_a_scoring_file_holds_nothing_that_depends_on_ids(trained):
    noise, study, _, file = trained
    digests = [path.stem for path in (study.path / "tables").iterdir()]
    assert not any(word in file.read_text() for word in [*digests, *noise.visits["participant_id"]])


def test_people_added_later_are_judged_but_not_a_builders_twin(trained):
    noise, study, builders, file = trained
    before = prsight.table(prsight.score(study, file, name="back"), "scores", score="PRS_A")
    noise.calls[899] = noise.calls[int(min(builders)[1:])]
    study = noise.imported()
    assert judged(study, "PRS_A") == judged(study, "back") == everyone(study) - builders - {"p00899"}
    after = prsight.table(study, "scores", score="PRS_A")
    np.testing.assert_allclose(after["raw"][:700], before["raw"], atol=1e-9)


def test_ml_prs_is_not_judged_in_those_who_built_its_panel(trained):
    _, study, builders, file = trained
    study = prsight.score(prsight.train(study, seed=1, **QUICK), file, name="old")
    assert builders & in_set(study, "test")
    study = prsight.train_ml_score(study, outcome="marker", panel="old", models="ols")
    assert judged(study, "ML-PRS") == in_set(study, "test", score="PRS_A") - builders


def test_strangers_who_are_numbered_alike_are_all_judged(trained):
    noise, study, _, file = trained
    noise.calls = np.random.default_rng(1).permuted(noise.calls, axis=0)
    other = prsight.score(noise.imported("other"), file, name="x", trained_in=study)
    assert judged(other, "x") == everyone(other)


def test_another_studys_builders_are_looked_for_again_at_each_import(trained):
    noise, study, builders, file = trained
    prsight.score(noise.imported("other", rows=slice(700, None)), file, name="x", trained_in=study)
    other = noise.imported("other", rows=slice(300, None))
    assert judged(other, "x") == everyone(other) - builders
    moved = study.path.rename(study.path.with_name("moved"))
    earlier = everyone(other)
    assert judged(noise.imported("other"), "x") == earlier - builders
    moved.rename(study.path)
    other = noise.imported("other", rows=slice(1, None))
    assert judged(other, "x") == everyone(other) - builders
