"""Names, new genotypes, and scores that travel between studies."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from weights_support import HEADER, Scored, random_calls, scored, study_of, weights_file, write_vcf

import prsight
from prsight.analyses.sample import select_sample
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection
from prsight.cli.main import main
from prsight.errors import InputError, NotApplicable
from prsight.simulate.files import write_cohort
from prsight.study.scores import score_names

A, B = random_calls(2, 2, 10)
RECORDS = [("1 100 rs1 A G", A), ("1 200 rs2 C T", B)]
ROWS = ["rs1 1 100 G A 0.5", "rs2 1 200 C T -0.25"]


@pytest.fixture
def study(tmp_path):
    return study_of(tmp_path, RECORDS)


def test_a_score_is_not_overwritten_unasked(study, tmp_path):
    prsight.score(study, weights_file(tmp_path, ROWS[0]), name="test")
    summary = weights_file(tmp_path, "rs2 T 1 1e-9", header="SNP A1 BETA P")
    with pytest.raises(InputError, match=r"already has a score named 'test'.*--replace"):
        prsight.score(study, summary, name="test")
    assert_allclose(Scored(prsight.Study.open(study.path)).raw(), 0.5 * A)
    replaced = scored(study, summary)
    assert score_names(replaced.study) == ["test"]
    assert_allclose(replaced.raw(5e-5), B)


@pytest.mark.parametrize("name", ["", "a\nb", "x" * 81, "APOE", "ML-PRS", "PRS_A", "PRS_ATNV"])
def test_unusable_names_are_refused(small_study, name):
    with pytest.raises(InputError, match="name"):
        prsight.score(small_study, "alzheimer", name=name)


def test_a_name_is_only_text(study, tmp_path):
    name = "=1'); DROP <b>../x"
    assert_allclose(scored(study, weights_file(tmp_path, ROWS[0]), name).raw(), 0.5 * A)


def test_the_command_reports_the_match_or_one_message(study, tmp_path, capsys):
    assert main(["score", str(study.path), str(weights_file(tmp_path, *ROWS)), "--name", "a"]) == 0
    assert "Matched 2 of 2 variants" in capsys.readouterr().err
    assert main(["score", str(study.path), str(tmp_path / "absent.txt"), "--name", "b"]) == 2
    assert "There is no file" in capsys.readouterr().err


def test_scoring_loads_no_compiler(study, tmp_path):
    code = "import sys, prsight; prsight.score(*sys.argv[1:], name='a'); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, study.path, weights_file(tmp_path, *ROWS)], check=True)


def test_a_study_without_genotypes_says_so(tmp_path):
    (tmp_path / "visits.csv").write_text("participant_id,age\na,70\n")
    study = prsight.import_study(tmp_path / "study", phenotypes=[tmp_path / "visits.csv"])
    with pytest.raises(NotApplicable, match="no genotypes"):
        prsight.score(study, "alzheimer", name="a")


def test_weights_outlive_their_file_and_a_spell_of_unsuitable_genotypes(study, tmp_path):
    file = weights_file(tmp_path, *ROWS)
    scored(study, file)
    file.unlink()

    def reimport(name, records):
        vcf = write_vcf(tmp_path / name, records)
        return prsight.import_study(study.path, genotypes=[vcf], build="GRCh38", replace=True)

    unsuitable = reimport("other.vcf", [("5 100 rs9 A G", A)])
    assert score_names(unsuitable) == []
    assert "none of its variants" in prsight.list(unsuitable).at[0, "why"]
    swapped = reimport("swapped.vcf", [("1 100 rs1 A G", B), ("1 200 rs2 C T", A)])
    assert_allclose(Scored(swapped).raw(), 0.5 * B - 0.25 * (2 - A))
    assert list(prsight.list(swapped)["status"]) == ["current"]


def exported(study, folder, selection):
    (folder / "exported.txt").write_text(prsight.scoring_file(study, selection), encoding="utf-8")
    lines = (folder / "exported.txt").read_text(encoding="utf-8").splitlines()
    return folder / "exported.txt", dict(line[1:].split("=") for line in lines[1:] if line.startswith("#"))


@pytest.fixture(scope="module")
def same_people(tmp_path_factory):
    """Another study of the trained study's genotypes, with no visits."""
    folder = tmp_path_factory.mktemp("same")
    files = write_cohort(folder, "teaching", 0, people=1500, variants=2000)
    return prsight.import_study(folder / "study", genotypes=[files.bed], build="GRCh38")


@pytest.mark.parametrize("protocol", ["held-out", "as-published"])
@pytest.mark.parametrize(
    ("name", "threshold", "with_apoe"),
    [("PRS_A", None, True), ("PRS_ATNV", 0.01, True), ("PRS_AT", 0.005, False)],
)
def test_a_trained_score_gives_the_same_values_in_another_study(
    trained_study, same_people, tmp_path, protocol, name, threshold, with_apoe
):
    selection = Selection(name, threshold, with_apoe, protocol=protocol)
    file, header = exported(trained_study, tmp_path, selection)
    original = score_values(trained_study, selection, name).dropna()
    applied = scored(same_people, file, trained_in=trained_study).series()[original.index]
    assert original["raw"].std() > 0
    assert_allclose(applied, original["raw"], atol=1e-6)
    assert_allclose(
        (applied - float(header["prsight_mean"])) / float(header["prsight_sd"]), original["z"], atol=1e-5
    )
    assert (header["format_version"], header["genome_build"]) == ("2.0", "GRCh38")
    assert "prsight_simulated" in header


def test_an_exported_score_is_not_judged_on_its_own_training_people(trained_study, study_copy, tmp_path):
    file, _ = exported(trained_study, tmp_path, Selection("PRS_A"))
    again = select_sample(scored(study_copy(trained_study), file).study, Selection("test"), ["test"])
    original = select_sample(trained_study, Selection("PRS_A"), ["PRS_A"])
    assert list(again.people.index) == list(original.people.index)
    assert_allclose(again.score("test"), original.score("PRS_A"), atol=1e-5)


def test_a_non_additive_published_score_survives_export(study, tmp_path):
    rows = [f"{ROWS[0]} True False", "=cmd 1 200 C T -0.25 False True"]
    first = scored(study, weights_file(tmp_path, *rows, header=f"{HEADER} is_dominant is_recessive"))
    file, _ = exported(first.study, tmp_path, Selection("test"))
    assert "=cmd" not in file.read_text()
    assert_allclose(scored(study, file, "again").raw(), 0.5 * np.minimum(A, 1) - 0.25 * (B == 0), atol=1e-12)


def test_apoe_alone_has_no_scoring_file(small_study):
    with pytest.raises(NotApplicable, match="no scoring file"):
        prsight.scoring_file(small_study, Selection("APOE"))
