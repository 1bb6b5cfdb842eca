import shutil
from dataclasses import replace

import pandas as pd
import pytest
from genotype_files import cohort, imported, notes

import prsight
from prsight.analyses.split import study_split
from prsight.errors import InputError
from prsight.genetics import kinship
from prsight.readers.relatives import read_relatives


def test_parents_and_children_are_found_and_share_a_split(shared, tmp_path):
    source = shared / "data/1000g-ad/ad68_plus_background"
    for ending in (".bed", ".bim"):
        shutil.copyfile(source.with_suffix(ending), tmp_path / f"a{ending}")
    fam = pd.read_csv(source.with_suffix(".fam"), sep="\t", header=None, dtype=str)
    (tmp_path / "a.fam").write_text("".join(f"0 {name} 0 0 0 -9\n" for name in fam[1]))
    study = prsight.import_study(tmp_path / "study", genotypes=[tmp_path / "a.bed"])
    children = fam.melt(id_vars=1, value_vars=[2, 3]).query("value in @fam[1]")
    expected = {frozenset(pair) for pair in children[[1, "value"]].to_numpy()}
    found = study.query("SELECT id1, id2 FROM relatives WHERE source = 'KING'")
    assert len(expected) > 1_200
    assert expected <= {frozenset(pair) for pair in found.to_numpy()}
    people = study.participants.merge(study_split(study))
    assert people["split"].nunique() == 3
    assert people.groupby("family")["split"].nunique().max() == 1


def families_with(tmp_path, name, text, ids=("a", "b", "c", "d", "007")):
    (tmp_path / name).write_text(text)
    bed = replace(cohort(5), ids=ids).bed(tmp_path / "genotypes.bed")
    return (
        imported(tmp_path, bed, kinship=read_relatives(tmp_path / name)).table("samples")["family"].tolist()
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "plink2.kin0",
            "#FID1\tIID1\tFID2\tIID2\tKINSHIP\n0\tb\t0\ta\t0.25\n0\tc\t0\tb\t0.1\n0\td\t0\t007\t0.09\n",
        ),
        ("king.dat", "ID1 ID2 HetHet Kinship\na b 0.1 0.25\nc b 0.1 0.12\nd 007 0.1 -0.2\n"),
        (
            "a.genome",
            " FID1 IID1  FID2 IID2 PI_HAT\n  0 a   0 b 0.5\n  0 c   0 a 0.1875\n  0 d   0 007 0.18\n",
        ),
        ("sheet.csv", "Relatives\n\nID1;ID2;kinship\n0_a;0_b;0,25\n0_b;0_c;0,25\n"),
        ("pedigree.csv", "participant_id,father,mother\na,,\nx,a,NA\nb,x,m\nc,y,m\nd,0,0\n"),
        ("pedigree.fam", "F a 0 0 1 -9\nF b a 0 1 -9\nF c 0 b 1 -9\n"),
    ],
)
def test_tables_and_pedigrees_link_the_same_family(tmp_path, name, text):
    assert families_with(tmp_path, name, text) == ["a", "a", "a", "d", "007"]


def test_a_table_names_people_by_family_and_number(tmp_path):
    text = "FID1 ID1 FID2 ID2 Kinship\nA 1 B 1 0.25\nA 2 C 1 0.25\n"
    ids = ["A_1", "A_2", "B_1", "B_2", "D_1"]
    assert families_with(tmp_path, "a.kin0", text, ids) == ["A_1", "A_2", "A_1", "B_2", "D_1"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.kin0", "#IID1\tIID2\tKINSHIP\n"), ("a.fam", "0 a 0 0 1 -9\n0 b 0 0 1 -9\n")],
)
def test_a_table_without_pairs_means_no_relatives(tmp_path, name, text):
    assert families_with(tmp_path, name, text) == ["a", "b", "c", "d", "007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ID1,ID2,kinship\nx,7,0.25\n", "No ID in the kinship table"),
        ("ID1,ID2,kinship\na,b,25\n", "row 2.*above 1"),
        ("ID1,ID2,kinship\na,b,0.25\nTotal,,0.25\n", "row 3.*two IDs"),
        ("ID1,ID2,r\na,b,0.25\n", "no KINSHIP or PI_HAT"),
        ("who,what\na,b\n", "neither a kinship table"),
    ],
)
def test_unusable_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        families_with(tmp_path, "a.csv", text)


def test_pairs_without_an_estimate_are_counted(tmp_path):
    (tmp_path / "a.kin0").write_text("#IID1\tIID2\tKINSHIP\nP00001\tP00000\t-inf\nP00002\tP00000\tnan\n")
    study = imported(tmp_path, cohort().bed(tmp_path / "a.bed"), kinship=read_relatives(tmp_path / "a.kin0"))
    assert "Pairs without a value, taken as unrelated: 2." in notes(study)
    assert study.table("relatives").empty


def test_past_the_limit_only_recorded_parents_count(tmp_path, monkeypatch):
    monkeypatch.setattr(kinship, "MAX_PEOPLE", 29)
    bed = cohort(30, 1_000).bed(tmp_path / "a.bed")
    fam = bed.with_suffix(".fam")
    fam.write_text(fam.read_text().replace("P00003 0 0", "P00003 P00001 0"))
    study = imported(tmp_path, bed)
    assert "Kinship was not assessed: comparing every pair is limited to 29 people" in notes(study)
    assert study.table("relatives").to_numpy().tolist() == [["P00001", "P00003", 0.25, "pedigree"]]


def test_one_linked_region_makes_no_relatives(tmp_path):
    people = cohort(100, 1_200)
    people.dosages[:] = people.dosages[:, ::20].repeat(20, axis=1)
    study = imported(tmp_path, people.bed(tmp_path / "a.bed"))
    assert "Kinship was not assessed: it takes 500 common, unlinked variants" in notes(study)
    assert study.table("samples")["family"].is_unique
