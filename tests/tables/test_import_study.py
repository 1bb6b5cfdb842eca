import errno
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from table_files import VISITS, write, write_bed

import prsight
from prsight.errors import InputError, StudyError
from prsight.schema import Marker


@pytest.fixture
def files(tmp_path):
    return {
        "phenotypes": write(tmp_path, "visits.csv", VISITS),
        "genotypes": write_bed(
            tmp_path, ["A13", "012", "007", "extra"], apoe=["e2/e3", "e3/e4", "e3/e4", "e3/e3"]
        ),
        "scores": write(tmp_path, "scores.csv", "id,prs\n007,1\n012,2\nA13,4\n"),
    }


@pytest.fixture
def study(tmp_path, files):
    return prsight.import_study(tmp_path / "study", **files, build="GRCh38")


def test_participants(study):
    people = study.participants.set_index("participant_id")
    assert list(people["sample_index"]) == [2, 1, 0]
    assert list(people["baseline_diagnosis"]) == ["CN", "MCI", None]
    assert list(people["last_diagnosis"]) == ["MCI", "dementia", None]
    ages = [[70.5, np.nan, 71.75], [65.25, 67.5, 67.5], [80.1, np.nan, np.nan]]
    np.testing.assert_array_equal(people[["baseline_age", "dementia_age", "last_contact_age"]], ages)


def test_typed_apoe_wins_and_the_disagreement_is_kept(study):
    assert list(study.participants["apoe"]) == ["e3/e4", "e3/e3", "e2/e3"]
    assert study.table("disagreements").to_numpy().tolist() == [["012", "e3/e3", "e3/e4", "APOE"]]


@pytest.mark.parametrize(
    "order", [("scores", "genotypes", "phenotypes"), ("genotypes", "phenotypes", "scores")]
)
def test_parts_can_come_one_at_a_time(tmp_path, files, study, order):
    for part in order:
        stepwise = prsight.import_study(tmp_path / "stepwise", **{part: files[part]}, build="GRCh38")
    assert stepwise.data_digest == study.data_digest
    assert_frame_equal(stepwise.query("FROM scores"), study.query("FROM scores"))


def test_the_same_import_twice_changes_nothing(study, files):
    assert prsight.import_study(study.path, **files, build="GRCh38") == study


def test_nothing_is_overwritten_unasked(tmp_path, study):
    other = {
        "phenotypes": write(tmp_path, "other.csv", VISITS.replace("1700", "1600")),
        "genotypes": write_bed(tmp_path, ["007", "012", "A13"], name="other"),
    }
    for part, path in other.items():
        with pytest.raises(StudyError, match=f"already has other {part}"):
            prsight.import_study(study.path, **{part: path})
    assert prsight.Study.open(study.path) == study
    replaced = prsight.import_study(study.path, **other, build="GRCh38", replace=True)
    assert list(replaced.participants["sample_index"]) == [0, 1, 2]
    assert replaced.table("visits")["csf_abeta42"].max() == 1600


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), StudyError),
    ],
)
def test_a_cancelled_import_or_a_full_disk_leaves_the_study_whole(tmp_path, study, failure, raised):
    def fail_late(fraction, message):
        if message == "Matching IDs":
            raise failure

    other = write(tmp_path, "other.csv", VISITS.replace("1700", "1600"))
    with pytest.raises(raised):
        prsight.import_study(study.path, phenotypes=other, replace=True, progress=fail_late)
    assert prsight.Study.open(study.path) == study


def test_a_truncated_genotype_file_takes_the_new_visits_with_it(tmp_path, study, files):
    files["genotypes"].write_bytes(files["genotypes"].read_bytes()[:-1])
    write(tmp_path, "visits.csv", VISITS.replace("1700", "1600"))
    with pytest.raises(InputError, match=r"calls\.bed"):
        prsight.import_study(study.path, **files, build="GRCh38", replace=True)
    assert prsight.Study.open(study.path) == study


def test_a_killed_import_leaves_the_study_whole_and_can_be_run_again(tmp_path, study):
    other = write(tmp_path, "other.csv", VISITS.replace("1700", "1600"))
    script = (
        "import os, sys, prsight\n"
        "die = lambda fraction, message: message == 'Matching IDs' and os._exit(9)\n"
        "prsight.import_study(sys.argv[1], phenotypes=sys.argv[2], replace=True, progress=die)"
    )
    assert subprocess.run([sys.executable, "-c", script, study.path, other]).returncode == 9
    assert prsight.Study.open(study.path) == study
    rerun = prsight.import_study(study.path, phenotypes=other, replace=True)
    assert rerun.table("visits")["csf_abeta42"].max() == 1600
    assert not list((study.path / "scratch").rglob("*.parquet"))


def test_a_table_of_people_joins_the_visits_and_never_replaces_them(tmp_path, study):
    visits = study.table("visits")
    typed = write(tmp_path, "deaths.csv", "id,death_age\n007,72\n")
    after = prsight.import_study(study.path, phenotypes=typed, replace=True)
    assert after.table("visits").equals(visits)
    assert after.participants.set_index("participant_id")["death_age"]["007"] == 72


def test_real_people_never_enter_a_simulated_study(tmp_path, files):
    folder = prsight.import_study(tmp_path / "open", scores=files["scores"], simulated={"seed": 0}).path
    with pytest.raises(StudyError, match="simulated"):
        prsight.import_study(folder, phenotypes=files["phenotypes"], replace=True)


def test_odd_names_and_ids_stay_text(tmp_path):
    ids = ["=1+1", "O'Neil; DROP TABLE visits", "<b>x</b>", '"q"', "NA", "1e5"]
    names = ['a"); DROP TABLE visits; --', "=SUM(A1)", "<i>%{y}</i>", "$1 ? {x}"]
    frame = pd.DataFrame(np.arange(24.0).reshape(6, 4), pd.Index(ids, name="id"), names)
    frame.to_csv(tmp_path / "odd.csv")
    study = prsight.import_study(
        tmp_path / "study", phenotypes=tmp_path / "odd.csv", scores=tmp_path / "odd.csv"
    )
    assert_frame_equal(
        study.table("visits").set_index("participant_id").loc[ids, names], frame, check_names=False
    )
    assert set(study.query("SELECT score FROM scores")["score"]) == set(names)


def test_paquid_from_its_original_columns(tmp_path, shared, paquid_study):
    column_map = write(
        tmp_path,
        "map.toml",
        '[columns]\nmale = "sex"\nCEP = "education"\n[codes.sex]\n0 = "female"\n1 = "male"',
    )
    study = prsight.import_study(
        tmp_path / "s", phenotypes=shared / "data/paquid/original.csv", map=column_map
    )
    assert len(study.participants) == 500
    for query in (
        "SELECT participant_id, visit, age, mmse FROM visits",
        "SELECT sex, education FROM participants",
    ):
        assert_frame_equal(study.query(query), paquid_study.query(query))


def test_mice_traits_become_domains(tmp_path, shared):
    text = """[columns]
    "Biochem.Age" = "age"
    [markers]
    "biochem.hdl" = { domain = "Lipids", lower_is_worse = true }
    "Obesity.BMI" = { domain = "Size", adjust_for = "Obesity.BodyLength" }"""
    traits = shared / "data/mice/mice_pheno.csv"
    study = prsight.import_study(tmp_path / "s", phenotypes=traits, map=write(tmp_path, "map.toml", text))
    assert study.markers == (
        Marker("Biochem.HDL", "Lipids", lower_is_worse=True),
        Marker("Obesity.BMI", "Size", adjust_for="Obesity.BodyLength"),
    )
    written = pd.read_csv(traits).sort_values("IID")
    np.testing.assert_array_equal(
        study.table("visits")[["age", "Biochem.HDL"]], written[["Biochem.Age", "Biochem.HDL"]]
    )
    assert list(study.participants["sex"].str[0].str.upper()) == list(written["GENDER"])
    with pytest.raises(InputError, match='marker "HDL"'):
        prsight.import_study(study.path, map=write(tmp_path, "map.toml", '[markers]\nHDL = { domain = "L" }'))
