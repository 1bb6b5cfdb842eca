"""Files in the shape of ADNI's, with made-up values."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from table_files import read, write, write_bed

import prsight

TABLES = {
    "ADNIMERGE.csv": """\
RID,PTID,ORIGPROT,VISCODE,EXAMDATE,DX_bl,DX,AGE,Years_bl,PTGENDER,PTEDUCAT,APOE4,ABETA,TAU,AV45,FBB,FAQ,FAQ_bl,SITE
2,011_S_0002,ADNI1,m12,2011-03-01,EMCI,Dementia,70.5,1.0,Male,16,1,<200,>1300,,1.5,9,2,11
2,011_S_0002,ADNI1,bl,2010-03-01,EMCI,MCI,70.5,0,Male,16,1,>1700,250,1.11,,2,2,11
2,011_S_0002,ADNI1,m06,2010-09-01,EMCI,,70.5,0.5,Male,16,1,,,,,-1,2,11
10001,941_S_10001,ADNI4,bl,2023-06-20,SMC,,65,0,Female,-4,2,900,<80,1.0,,0,0,941
""",
    "APOERES.csv": "Phase,ID,RID,VISCODE,APGEN1,APGEN2\nADNI1,77,2,sc,4,3\nADNI1,78,3,sc,3,3\n",
    "UWNPSYCHSUM.csv": "RID,VISCODE,VISCODE2,ADNI_MEM,ADNI_EF\n0002,v03,bl,-1,0.5\n0002,v11,m12,-1.5,-4\n",
    "UCD_WMH.csv": """\
RID,VISCODE,EXAMDATE,TOTAL_WMH
2,scmri,2010-02-10,3.5
2,v11,2011-03-20,4.5
2,v21,2012-02-29,5.5
10001,sc,2023-06-01,1
10001,bl,2023-06-21,2
""",
    "AMYLOID.csv": "PTID,VISCODE2,CENTILOIDS\n941_S_10001,bl,-4\n",
}


@pytest.fixture
def paths(tmp_path):
    return [write(tmp_path, name, text) for name, text in TABLES.items()]


def test_tables_join_without_a_map(paths):
    result = read(*paths)
    visits, gap = result.visits, np.nan
    assert list(visits["participant_id"]) == ["10001", "2", "2", "2", "2"]
    assert list(visits["diagnosis"]) == ["SMC", "EMCI", None, "dementia", None]
    expected = {
        "age": [65, 70.5, 71, 71.5, 71.5 + 365 / 365.25],
        "csf_abeta42": [900, 1700, gap, 200, gap],
        "csf_tau": [80, 250, gap, 1300, gap],
        "amyloid_centiloid": [-4, 19.7642, gap, 83.855, gap],
        "faq": [0, 2, gap, 9, gap],
        "adni_mem": [gap, -1, gap, -1.5, gap],
        "adni_ef": [gap, 0.5, gap, -4, gap],
        "wmh": [2, 3.5, gap, 4.5, 5.5],
    }
    for column, values in expected.items():
        np.testing.assert_allclose(visits[column], values, err_msg=column)
    assert not {"SITE", "FAQ_bl"} & set(visits)
    assert list(result.reported["apoe"]) == [None, "e3/e4"]
    assert list(result.reported["education"].isna()) == [True, False]
    assert list(result.unmatched["id"]) == ["3"]
    assert "ABETA: 2 written as beyond a limit, and set to that limit." in result.facts["files"][0]["notes"]


def test_the_r_export_and_the_newer_apoe_table(tmp_path, paths):
    expected = read(*paths)
    write(tmp_path, "ADNIMERGE.csv", TABLES["ADNIMERGE.csv"].replace("_bl", ".bl").replace(",,", ",NA,"))
    write(tmp_path, "APOERES.csv", "PHASE,PTID,RID,VISCODE,GENOTYPE\nADNI1,011_S_0002,2,sc,3/4\n")
    result = read(*reversed(paths))
    assert_frame_equal(result.visits, expected.visits, check_like=True)
    assert_frame_equal(result.reported, expected.reported)


def test_a_map_adds_a_column(paths):
    assert list(read(paths[0], map='[columns]\nSITE = "number"').visits["number"]) == [941, 11, 11, 11]
    assert list(read(paths[0]).visits["site"]) == ["941", "11", "11", "11"]


def test_another_cohorts_ids_are_left_alone(tmp_path, paths):
    result = read(paths[0], write(tmp_path, "local.csv", "id,age,cohort\n002,60,Local\n"))
    assert list(result.reported["participant_id"]) == ["002", "10001", "2"]


@pytest.mark.parametrize(
    "ids", [["011_S_0002", "941_S_10001"], ["1_011_S_0002", "2_941_S_10001"], ["0002", "10001"]]
)
def test_genotype_ids(tmp_path, paths, ids):
    calls = write_bed(tmp_path, ids, apoe=["e3/e4", "e3/e3"])
    study = prsight.import_study(tmp_path / "study", phenotypes=paths, genotypes=calls, build="GRCh38")
    assert list(study.participants["sample_index"]) == [1, 0]
    assert study.table("disagreements").to_numpy().tolist() == [["10001", "2 × ε4", "e3/e3", "APOE ε4 count"]]
