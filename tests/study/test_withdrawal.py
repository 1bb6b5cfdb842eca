import shutil

import numpy as np
import pandas as pd
import pytest
from test_released_formats import FORMATS

import prsight
from prsight.cli.main import main
from prsight.report.document import write_report
from prsight.study.genotypes import read_dosages
from small_lab import FIRST, TRAINING, copied, files_naming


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
