import errno
import json
import os
import stat
import subprocess

import pandas as pd
import pytest

from prsight.errors import StudyError
from prsight.study.draft import Draft
from prsight.study.store import Study, quote


def study_with(path, **tables):
    with Draft(path) as draft:
        for name, values in tables.items():
            draft.put_frame(name, pd.DataFrame({"x": values}))
    return draft.study


def test_odd_folder_and_column_names_stay_text(tmp_path):
    column = 'a"; DROP VIEW t; --'
    with Draft(tmp_path / "it's [1] a=b *") as draft:
        draft.put_frame("t", pd.DataFrame({column: [1, 2]}))
    assert draft.study.query(f"SELECT sum({quote(column)}) FROM t").iloc[0, 0] == 3
    assert list(draft.study.table("t")) == [column]


def test_a_study_is_private_and_ignored_by_git(tmp_path):
    study = study_with(tmp_path / "study", t=[1])
    assert stat.S_IMODE(study.path.stat().st_mode) == 0o700
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert subprocess.check_output(["git", "-C", tmp_path, "status", "--porcelain"]) == b""


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(StudyError, match="holds other files"):
        study_with(tmp_path, t=[1])
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_full_disk_gets_one_message_and_changes_nothing(tmp_path):
    before = study_with(tmp_path / "study", t=[1])
    with pytest.raises(StudyError, match="is full"), Draft(before.path) as draft:
        draft.put_frame("t", pd.DataFrame({"x": [2]}))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert Study.open(before.path) == before
    assert not list((before.path / "scratch").glob("*/*"))


def test_a_failed_first_import_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), Draft(tmp_path / "study"):
        raise ZeroDivisionError
    assert not (tmp_path / "study").exists()


def test_replaced_data_go_at_once_and_an_open_snapshot_says_so(tmp_path):
    before = study_with(tmp_path / "study", visits=[1])
    old = before.file("visits")
    after = study_with(tmp_path / "study", visits=[2])
    assert not old.exists() and after.table("visits")["x"][0] == 2
    with pytest.raises(StudyError, match="has changed since it was opened"):
        before.table("visits")


def test_of_two_imports_at_once_the_later_is_refused(tmp_path):
    path = study_with(tmp_path / "study", t=[1]).path
    with pytest.raises(StudyError, match="Another import"), Draft(path) as slow:
        slow.put_frame("t", pd.DataFrame({"x": [2]}))
        study_with(path, t=[3])
    assert Study.open(path).table("t")["x"][0] == 3


def test_a_newer_format_is_refused_and_not_touched(tmp_path):
    manifest = study_with(tmp_path / "study", t=[1]).path / "manifest.json"
    newer = json.dumps({**json.loads(manifest.read_text()), "format_version": 99})
    manifest.write_text(newer)
    for attempt in (Study.open, study_with):
        with pytest.raises(StudyError, match="newer PRSight"):
            attempt(tmp_path / "study")
    assert manifest.read_text() == newer


def test_a_damaged_table_is_named(tmp_path):
    study = study_with(tmp_path / "study", t=[1])
    study.file("t").write_bytes(b"not parquet")
    with pytest.raises(StudyError, match=r"'t' .* damaged"):
        study.query("SELECT * FROM t")
