import shutil

import numpy as np
import pandas as pd
import pytest
from test_released_formats import FORMATS

import prsight
from noise_cohorts import in_set, judged
from prsight.cli.main import main
from prsight.report.document import write_report
from prsight.study.genotypes import read_dosages
from small_lab import COMPARING, FIRST, TRAINING, copied, files_naming
from tables.table_files import write, write_bed


@pytest.fixture
def path(busy_study, tmp_path):
    """With cached results and a job's log."""
    path = copied(busy_study, tmp_path / "study")
    write_report(path, out=tmp_path / "report")
    prsight.table(path, "participants")
    return path


def one_of_each_set(path):
    people = prsight.table(path, "participants")
    return list(people.groupby("split", observed=True)["participant_id"].first())


def people_of(path):
    return set(prsight.Study.open(path).participants["participant_id"])


def test_nothing_names_them_and_the_others_keep_their_data(lab, path, tmp_path, capsys):
    leaving = one_of_each_set(path)
    (path / "jobs").mkdir()
    (path / "jobs" / "old.log").write_text(f"KeyError: {leaving[0]}")
    before = prsight.Study.open(path).query("SELECT * FROM scores ORDER BY ALL")
    assert len(files_naming(path, *leaving)) > 10
    (tmp_path / "ids.txt").write_text("\n".join(leaving))

    assert main(["remove", str(path), "--participants", str(tmp_path / "ids.txt")]) == 0

    said = capsys.readouterr().err
    assert "People withdrawn: 3." in said and "helped to build PRS_A" in said and "panel" not in said
    assert files_naming(path, *leaving) == []
    study = prsight.Study.open(path)
    stays = ~np.isin(lab.ids[:FIRST], leaving)
    np.testing.assert_array_equal(read_dosages(study, range(150)), lab.noise.calls[:FIRST][stays])
    after = study.query("SELECT * FROM scores ORDER BY ALL")
    expected = before[~before["participant_id"].isin(leaving)].reset_index(drop=True)
    pd.testing.assert_frame_equal(after, expected, atol=1e-6)
    assert set(prsight.check(path)["status"]) == {"sound"}
    assert len(prsight.table(path, "ladder")) and write_report(path, out=tmp_path / "again").exists()


def test_old_files_bring_them_back_only_when_asked_and_in_their_old_roles(lab, path):
    roles = prsight.table(path, "participants").set_index("participant_id")["split"]
    leaving = one_of_each_set(path)
    prsight.remove(path, participants=leaving)
    for which in ("first", "all"):
        lab.imported(path, which, replace=True)
        assert files_naming(path, *leaving) == []
    assert people_of(path) == set(lab.ids) - set(leaving)

    lab.imported(path, "all", replace=True, readmit=True)
    assert people_of(path) == set(lab.ids)
    again = prsight.table(path, "participants").set_index("participant_id")["split"]
    assert list(again[leaving]) == list(roles[leaving])


def test_replaced_data_go_when_they_are_replaced(lab, tmp_path):
    path = lab.imported(tmp_path / "study", "all").path
    prsight.score(path, lab.weights_file(0), name="panel")
    prsight.train(path, **TRAINING)
    prsight.table(path, "participants")
    lab.imported(path, "first", replace=True)
    assert files_naming(path, *lab.ids[FIRST:]) == []


def test_a_list_of_strangers_changes_nothing(path):
    before = prsight.Study.open(path)
    with pytest.raises(prsight.PRSightError, match="None of these IDs"):
        prsight.remove(path, participants=["nobody"])
    assert prsight.Study.open(path) == before


def test_uploads_that_were_left_behind_go_too(path):
    from prsight.study import library

    folder = library.home() / "uploads" / "left"
    folder.mkdir(parents=True)
    (folder / library.UPLOAD_NOTE).write_text(str(path))
    prsight.remove(path, participants=["p00001"])
    assert not folder.exists()


def test_a_study_of_format_1(tmp_path):
    shutil.unpack_archive(FORMATS / "version-1.zip", tmp_path)
    path = tmp_path / "study"
    leaving = one_of_each_set(path)
    prsight.remove(path, participants=leaving)
    assert files_naming(path, *leaving) == []
    assert len(prsight.table(path, "ladder")) and len(prsight.table(path, "odds"))


def study_of(tmp_path, ids, **files):
    rows = "".join(f"{name},70,CN\n" for name in ids)
    visits = write(tmp_path, "visits.csv", f"participant_id,age,diagnosis\n{rows}")
    return prsight.import_study(tmp_path / "study", phenotypes=visits, **files).path


def test_a_like_id_is_never_taken_for_the_one_typed(tmp_path):
    ids = ["17", "S_17", "S_40", "55", "60", "S_60", "x"]
    path = study_of(tmp_path, ids, genotypes=write_bed(tmp_path, ids), build="GRCh38")
    for listed in (["S_17"], ["S_17", "S_40", "NORTH_55"], ["S_17"], write(tmp_path, "keep.txt", "S 60\n")):
        prsight.remove(path, participants=listed)
    study_of(tmp_path, ids, genotypes=tmp_path / "calls.bed", build="GRCh38", replace=True)
    assert (
        people_of(path)
        == {"17", "55", "60", "x"}
        == set(prsight.Study.open(path).table("samples")["sample_id"])
    )


@pytest.mark.parametrize(
    ("in_study", "in_genotypes", "families"),
    [("Q{}X", "F_Q{}X", None), ("F_Q{}X", "Q{}X", "FFF"), ("Q{}X", "0_Q{}X", None)],
)
def test_they_stay_out_under_any_spelling_that_an_import_would_match(
    tmp_path, in_study, in_genotypes, families
):
    path = study_of(tmp_path, map(in_study.format, "123"))
    prsight.remove(path, participants=[in_study.format(2)])
    calls = write_bed(tmp_path, list(map(in_genotypes.format, "123")), families and list(families))
    study = prsight.import_study(path, genotypes=calls, build="GRCh38")
    assert files_naming(path, "Q2X") == [] and study.participants["sample_index"].count() == 2


def test_a_ptid_keeps_out_its_rid(tmp_path):
    calls = write_bed(tmp_path, ["011_S_0002", "941_S_10001"], apoe=["e3/e4", "e4/e4"])
    study = prsight.import_study(tmp_path / "study", genotypes=calls, build="GRCh38")
    prsight.remove(study, participants=["941_S_10001"])
    prsight.import_study(
        study.path,
        phenotypes=write(
            tmp_path,
            "ADNIMERGE.csv",
            "RID,PTID,VISCODE,AGE,Years_bl,DX\n2,011_S_0002,bl,70,0,CN\n10001,941_S_10001,bl,65,0,CN\n",
        ),
    )
    assert files_naming(study.path, "10001") == []


def test_a_pedigree_and_a_list_of_members_outlast_them_without_their_id(tmp_path):
    ids = ["gran", "mother", "child", *(f"other{number}" for number in range(30))]
    files = {
        "scores": write(
            tmp_path, "s.csv", "id,prs\n" + "".join(f"{name},{n}\n" for n, name in enumerate(ids))
        ),
        "kinship": write(tmp_path, "k.kin0", "IID1 IID2 KINSHIP\ngran mother 0.25\nmother child 0.25\n"),
        "gwas_members": write(tmp_path, "prs.txt", "mother\nstranger\n"),
    }
    study = prsight.remove(study_of(tmp_path, ids, **files), participants=["mother"])
    family = study.participants.set_index("participant_id")["family"]
    assert family["gran"] == family["child"] and files_naming(study.path, "mother") == []
    study_of(tmp_path, ids, readmit=True)
    assert list(prsight.Study.open(study.path).table("gwas_members")["participant_id"]) == ["mother"]
    with pytest.raises(prsight.PRSightError, match="Nobody would be left"):
        prsight.remove(study, participants=ids)


def test_builders_who_left_are_still_kept_from_judging_here_and_elsewhere(lab, path, tmp_path):
    builders = sorted(in_set(path, "training", "validation"))
    pairs = write(tmp_path, "k.kin0", f"IID1 IID2 KINSHIP\n{builders[0]} {lab.ids[-1]} 0.25\n")
    lab.imported(path, "all", replace=True)
    prsight.import_study(path, kinship=pairs)
    weights = write(
        tmp_path, "a.txt", prsight.scoring_file(prsight.Study.open(path), prsight.Selection("PRS_A"))
    )
    before = judged(prsight.Study.open(path), "PRS_A")
    study = prsight.remove(path, participants=builders[:20])
    assert judged(study, "PRS_A") == before and lab.ids[-1] not in before
    other = prsight.score(lab.imported(tmp_path / "other"), weights, name="a", trained_in=path)
    assert judged(other, "a").isdisjoint(builders)


def test_a_run_that_lost_people_stays_marked_when_they_return(lab, tmp_path):
    path = lab.imported(tmp_path / "study", "all").path
    prsight.score(path, lab.weights_file(0), name="panel")
    prsight.explain(prsight.compare(path, **COMPARING), outcome="marker")
    with pytest.raises(prsight.PRSightError, match="out of its ML results for good"):
        lab.imported(path, "first")
    for which in ("first", "all"):
        lab.imported(path, which, replace=True)
    runs = prsight.list(path).set_index("method")
    assert set(runs["why"][["comparison", "shap"]]) == {"people who left"}
