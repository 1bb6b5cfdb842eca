import io
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import prsight
from prsight.cli.main import main

COLUMNS = {
    "participants": "participant_id split apoe",
    "scores": "participant_id score raw z",
    "odds": "score estimate ci_low ci_high p n events",
    "hazard": "score estimate ci_low ci_high p n events",
    "trajectories": "score measure term estimate se p n",
    "gwas": "component variant_id effect_allele beta se p",
    "ladder": "outcome step mean gain gain_ci_low gain_ci_high p",
    "importance": "outcome dataset feature mean ci_low ci_high",
}


def printed(capsys, *words):
    assert main([str(word) for word in words]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), float_precision="round_trip")


@pytest.mark.parametrize("name", COLUMNS)
def test_a_table_has_its_columns_and_the_numbers_of_python(compared_study, capsys, name):
    table = printed(capsys, "table", compared_study.path, name)
    assert set(COLUMNS[name].split()) <= set(table)
    assert set(table["data"]) == {"simulated"}
    numbers = prsight.table(compared_study, name).select_dtypes("float")
    pd.testing.assert_frame_equal(table[list(numbers)], numbers, check_exact=True, check_dtype=False)


def test_score_and_subset_narrow_a_table(trained_study, capsys):
    everyone = printed(capsys, "table", trained_study.path, "odds", "--score", "alzheimer")
    subset = printed(capsys, "table", trained_study.path, "odds", "--score", "alzheimer", "--subset", "e3e3")
    assert everyone["score"].tolist() == subset["score"].tolist() == ["alzheimer"]
    assert subset["n"][0] < everyone["n"][0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("table {missing} odds", "no study"),
        ("app {missing}", "no study"),
        ("table {study} odds --score nonesuch", "no score named"),
        ("table {study} odds --score PRS_A", "prsight train"),
        ("table {study} odds --score alzheimer --threshold 0.3", "have p-thresholds"),
        ("table {study} ladder", "prsight compare"),
        ("table {study} trajectories --measure nonesuch", "nonesuch"),
        ("score {study} {missing} --name x", "missing"),
        ("import {missing} --phenotypes {missing}.csv", "missing.csv"),
        ("compare {study} --models nonesuch", "nonesuch"),
        ("demo {study} --seed 1", "--replace"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(small_study, tmp_path, capsys, words, message):
    arguments = [word.format(study=small_study.path, missing=tmp_path / "missing") for word in words.split()]
    assert main(arguments) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert message in output.err
    assert output.err.count("\n") == 1


def test_who_was_left_out_is_said_beside_the_table(paquid_study, capsys):
    assert main(["table", str(paquid_study.path), "hazard", "--without-apoe"]) == 0
    messages = capsys.readouterr().err
    assert "Left out" in messages
    assert "may include the APOE region" in messages


def test_help_loads_no_heavy_library():
    code = "import sys; from prsight.cli.parser import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "duckdb", "streamlit"} & set(loaded)


def test_the_python_examples_in_the_docs_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL)), {})
    assert "PRS_ATNV" in capsys.readouterr().out
    assert (tmp_path / "survival.html").exists()
