"""Damage is found where it is read, is told without a traceback, and is mended by importing again."""

import shutil
import subprocess

import pandas as pd
import pyarrow.parquet as pq
import pytest

import prsight
from interruption import PRSIGHT
from prsight.cli.main import main
from prsight.errors import Damaged, StudyError
from prsight.study.genotypes import read_dosages
from small_lab import TRAINING, copied, holdings

READS = {
    "participants": {},
    "scores": {"score": "panel"},
    "odds": {"score": "PRS_A"},
    "ladder": {},
    "gwas": {},
}


def zero_the_middle(file):
    content = bytearray(file.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 16] = bytes(16) if any(content[middle : middle + 16]) else b"\xff" * 16
    file.write_bytes(content)


HARMS = {
    "zeroed": zero_the_middle,
    "cut": lambda file: file.write_bytes(b"PAR1"),
    "lost": lambda f: f.unlink(),
}


@pytest.fixture
def path(busy_study, tmp_path):
    return copied(busy_study, tmp_path / "study")


def file_of(path, table):
    return path / prsight.Study.open(path).manifest["tables"][table]


@pytest.mark.parametrize("harm", HARMS)
def test_whichever_file_is_damaged_a_result_is_right_or_refused(busy_study, tmp_path, harm):
    expected = {name: prsight.table(busy_study, name, **choices) for name, choices in READS.items()}
    for number, name in enumerate(sorted(file.name for file in busy_study.glob("tables/*.parquet"))):
        path = copied(busy_study, tmp_path / str(number))
        HARMS[harm](path / "tables" / name)
        findings = prsight.check(path)
        assert f"tables/{name}" in set(findings["file"][findings["status"] == "damaged"])
        for table, choices in READS.items():
            try:
                pd.testing.assert_frame_equal(prsight.table(path, table, **choices), expected[table])
            except Damaged:
                continue
        shutil.rmtree(path)


def test_importing_again_mends_every_imported_table(lab, busy_study, tmp_path):
    for number, table in enumerate(holdings(busy_study)[0]):
        path = copied(busy_study, tmp_path / str(number))
        zero_the_middle(file_of(path, table))
        files = {
            **lab.files["first"],
            "phenotypes": [lab.files["first"]["phenotypes"], lab.folder / "hdl.csv"],
        }
        prsight.import_study(path, **files)
        assert set(prsight.check(path)["status"]) == {"sound"}, table
        assert holdings(path) == holdings(busy_study), table


def test_damaged_genotypes_stop_training_and_fail_the_check(path, capsys):
    zero_the_middle(file_of(path, "genotypes"))
    with pytest.raises(Damaged, match=r"'genotypes'.*Import the same files again"):
        prsight.train(path, **TRAINING)
    assert main(["check", str(path)]) == 2
    assert ",damaged," in capsys.readouterr().out


def test_a_valid_copy_with_several_pages_to_a_row_group_is_refused(path):
    file = file_of(path, "genotypes")
    options = {"compression": "none", "use_dictionary": False, "data_page_size": 600, "write_batch_size": 10}
    pq.write_table(pq.read_table(file), file, **options)
    with pytest.raises(Damaged):
        read_dosages(prsight.Study.open(path), [149])


def test_one_damaged_score_blocks_nothing_else(lab, path):
    study = prsight.score(path, lab.weights_file(1), name="x")
    [run] = [run for run in study.manifest["runs"].values() if run["name"] == "x"]
    zero_the_middle(path / run["files"]["values"])
    with pytest.raises(Damaged, match="'x'"):
        prsight.table(path, "odds", score="x")
    assert len(prsight.table(path, "odds", score="panel"))
    prsight.train(path, **TRAINING, name="more")
    assert set(prsight.check(prsight.remove(path, "x"))["status"]) == {"sound"}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", ["manifest.json", "tables/manifest.json"])
def test_either_manifest_restores_the_other(busy_study, path, name, harm):
    HARMS[harm](path / name)
    assert holdings(path) == holdings(busy_study)
    assert prsight.check(path).set_index("file")["status"][name] == "mended"
    assert (path / name).read_bytes() == (busy_study / name).read_bytes()


def test_an_edited_number_in_the_manifest_is_not_believed(busy_study, path):
    file = path / "manifest.json"
    file.write_text(file.read_text().replace('"n_samples": 240', '"n_samples": 239'))
    assert prsight.Study.open(path).facts["genotypes"]["n_samples"] == 240


def test_without_any_manifest_nothing_is_deleted(lab, path):
    for file in list(path.rglob("manifest.json")):
        file.unlink()
    files = sorted(path.glob("tables/*"))
    with pytest.raises(StudyError, match="nothing will be deleted"):
        lab.imported(path, replace=True)
    assert sorted(path.glob("tables/*")) == files


def test_files_that_the_study_cannot_account_for_stay(lab, path):
    stray = shutil.copy(file_of(path, "visits"), path / "tables" / f"{'a' * 32}.parquet")
    lab.imported(path, "all", replace=True)
    assert prsight.check(path).set_index("file")["status"][f"tables/{stray.name}"] == "unknown"


@pytest.mark.parametrize(
    "words",
    [
        ["report", "--out", "."],
        ["export", "--score", "panel", "--out", "x.txt"],
        ["export", "--score", "panel"],
    ],
)
def test_a_full_disk_gets_a_message_and_leaves_no_file(path, tmp_path, words):
    resource = pytest.importorskip("resource")
    (out := tmp_path / "out").mkdir()
    with (out / "redirected").open("w") as redirected:
        done = subprocess.run(
            [*PRSIGHT, words[0], path, *words[1:]],
            cwd=out,
            stdout=subprocess.DEVNULL if "--out" in words else redirected,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.returncode == 2 and "Cannot write" in done.stderr and "Traceback" not in done.stderr
    assert [file.name for file in out.iterdir()] == ["redirected"] * ("--out" in words)


@pytest.mark.parametrize("table", ["weights", "match_log"])
def test_nor_does_it_block_an_import_or_a_withdrawal(lab, path, table):
    zero_the_middle(path / prsight.Study.open(path).manifest["runs"]["weights/panel"]["files"][table])
    prsight.import_study(path, phenotypes=lab.folder / "ldl.csv")
    prsight.remove(path, table="hdl.csv")
    assert len(prsight.remove(path, participants=["p00001"]).participants) == 239


def test_a_damaged_record_of_builders_never_lets_them_judge(lab, path, tmp_path):
    study = prsight.Study.open(path)
    lines = prsight.scoring_file(study, prsight.Selection("PRS_A")).splitlines(keepends=True)
    (bare := tmp_path / "bare.txt").write_text("".join(line for line in lines if not line.startswith("#")))
    for entry in study.manifest["builders"].values():
        zero_the_middle(path / entry["signature"])
    with pytest.raises(Damaged, match="who built"):
        prsight.score(path, bare, name="own")


def test_mended_genotypes_mark_no_run_after_withdrawals(lab, path):
    for name in lab.ids[:2]:
        prsight.remove(path, participants=[name])
    prsight.train(path, **TRAINING)
    zero_the_middle(file_of(path, "genotypes"))
    assert prsight.list(lab.imported(path)).set_index("name")["status"]["train"] == "current"


def test_pages_say_what_is_damaged_and_the_one_that_mends_opens(path, tmp_path, browser):
    from dashboard import exceptions, new_tab, press, serving, visit

    with serving(path, home=tmp_path / "home") as server:
        tab = new_tab(browser)
        for table, page in (
            ("variants", "quality?view=variants"),
            ("visits", "odds"),
            ("participants", "build"),
        ):
            zero_the_middle(file_of(path, table))
            visit(tab, server.link(page))
            tab.get_by_text("is missing or damaged").first.wait_for()
            assert not exceptions(tab)
        visit(tab, server.link("data?view=check"))
        press(tab, "Check the study")
        tab.get_by_text("Damaged: 3.").wait_for()
