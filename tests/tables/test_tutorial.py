"""Runs the tutorial's commands on a simulated cohort, saved in the shape of an ADNI download."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

import prsight
from prsight.cli.main import main
from prsight.readers.column_map import parse_map
from prsight.simulate.files import write_cohort

DOCS = Path(__file__).resolve().parents[2] / "docs"
ADNI_NAMES = {
    "csf_tau": "TAU",
    "csf_ptau": "PTAU",
    "fdg": "FDG",
    "hippocampus": "Hippocampus",
    "entorhinal": "Entorhinal",
    "fusiform": "Fusiform",
    "midtemp": "MidTemp",
    "whole_brain": "WholeBrain",
    "icv": "ICV",
    "faq": "FAQ",
    "education": "PTEDUCAT",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def write_download(folder, scratch):
    files = write_cohort(scratch, "adni-sized", seed=0, people=900, variants=1200)
    visits = pd.read_csv(files.visits)
    rid = visits["participant_id"].str[3:].astype(int)
    first = visits.groupby(rid).transform("first")
    code = visits.groupby(rid).cumcount().map(lambda number: f"m{12 * number}" if number else "bl")
    key = pd.DataFrame({"RID": rid, "VISCODE": code})
    merge = key.join(visits[list(ADNI_NAMES)].rename(columns=ADNI_NAMES)).assign(
        AGE=first["age"],
        Years_bl=visits["age"] - first["age"],
        PTGENDER=visits["sex"].str.title(),
        DX_bl=first["diagnosis"].replace("dementia", "AD"),
        DX=visits["diagnosis"].replace({"SMC": "CN", "EMCI": "MCI", "LMCI": "MCI", "dementia": "Dementia"}),
        ABETA=visits["csf_abeta42"].astype(object).mask(visits["csf_abeta42"] > 1700, ">1700"),
        AV45=(visits["amyloid_centiloid"] + 189.16) / 188.22,
    )
    folder.mkdir()
    merge.sample(frac=1, random_state=0).to_csv(folder / "ADNIMERGE.csv", index=False)
    composites = key.assign(ADNI_MEM=visits["adni_mem"], ADNI_EF=visits["adni_ef"])
    composites.rename(columns={"VISCODE": "VISCODE2"}).to_csv(folder / "UWNPSYCHSUM.csv", index=False)
    key.assign(TOTAL_WMH=visits["wmh"]).dropna().replace("bl", "sc").to_csv(
        folder / "UCD_WMH.csv", index=False
    )
    (folder / "APOERES.csv").write_text("RID,APGEN1,APGEN2\n1,3,3\n9999,3,4\n")
    for suffix in (".bed", ".bim"):
        files.bed.with_suffix(suffix).rename(folder / f"genotypes{suffix}")
    samples = re.sub(r"SIM\d\d(\d{4})", r"099_S_\1", files.bed.with_suffix(".fam").read_text())
    (folder / "genotypes.fam").write_text(samples)
    return visits.assign(participant_id=rid.astype(str))


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    simulated = write_download(tmp_path / "download", tmp_path / "simulated")
    Path("alzheimer.txt").write_text("\n".join(f"099_S_{rid:04}" for rid in range(1, 51)))
    opened = []
    monkeypatch.setattr("streamlit.web.cli.main", opened.append)
    for variable in ("PRSIGHT_STUDY", "PRSIGHT_OPEN_BROWSER"):  # `prsight app` sets these
        monkeypatch.setenv(variable, "")

    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        command, _, output = line.partition(" > ")
        words = [[*map(str, Path().glob(word))] if "*" in word else [word] for word in shlex.split(command)]
        assert not main([word for expanded in words[1:] for word in expanded]), capsys.readouterr().err
        printed = capsys.readouterr().out
        if output:
            Path(output).write_text(printed)

    study = prsight.Study.open("adni")
    expected = simulated.sort_values(["participant_id", "age"])
    for column in ("age", "amyloid_centiloid", "wmh", "adni_mem"):
        np.testing.assert_allclose(study.table("visits")[column], expected[column], atol=1e-6)
    assert len(opened) == 1 and len(study.table("gwas_members")) == 50
    hazard = pd.read_csv("hazard.csv").iloc[0]
    assert hazard["ci_low"] < hazard["estimate"] < hazard["ci_high"] and hazard["events"] > 0
    assert {"PRS_A", "PRS_V", "alzheimer"} <= set(pd.read_csv("odds.csv")["score"])
    (report,) = Path("report").glob("*.html")
    assert "099_S_" not in report.read_text(encoding="utf-8")


def test_the_documented_map_is_valid():
    (example,) = blocks("importing.md", "toml")
    assert [marker.domain for marker in parse_map(example).markers] == ["Lipids", "Lipids", "Size"]
