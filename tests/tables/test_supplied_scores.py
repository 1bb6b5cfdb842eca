import numpy as np
import pandas as pd
import pytest
from table_files import VISITS, write

import prsight
from prsight.analyses.quality import import_notes
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection
from prsight.errors import InputError, StudyError
from prsight.readers.supplied_scores import read_scores
from prsight.study.scores import model_named, score_names

LAYOUTS = {
    "plain.csv": ("participant_id,site,mine\n01,x,0.5\n02,y,-1\n03,z,NA\n", {"mine": [0.5, -1]}),
    "ad.sscore": (
        "#FID\tIID\tPHENO1\tALLELE_CT\tNAMED_ALLELE_DOSAGE_SUM\tSCORE1_AVG\tSCORE1_SUM\n"
        "0\t01\t1\t10\t4\t0.05\t0.5\n0\t02\t2\t10\t3\t-0.1\t-1\n",
        {"ad": [0.5, -1]},
    ),
    "two.sscore": (
        "#IID\tALLELE_CT\tamy_AVG\ttau_AVG\n01\t8\t1\t3\n02\t8\t2\t4\n",
        {"amy": [1, 2], "tau": [3, 4]},
    ),
    "ad.profile": (
        " FID  IID  PHENO    CNT   CNT2    SCORE\n   1   01     -9     10      4      0.5\n"
        "   2   02     -9     10      3       -1\n",
        {"ad": [0.5, -1]},
    ),
    "ad.best": ("FID IID In_Regression PRS\n1 01 Yes 0.5\n2 02 No -1\n", {"ad": [0.5, -1]}),
    "aggregated_scores.txt": (
        "sampleset\tFID\tIID\tPGS\tSUM\tDENOM\tAVG\nlab\t01\t01\tPGS1\t0.5\t10\t0.05\n"
        "lab\t02\t02\tPGS1\t-1\t10\t-0.1\nlab\t01\t01\tPGS2\t3\t2\t1.5\nlab\t02\t02\tPGS2\t4\t2\t2\n",
        {"PGS1": [0.5, -1], "PGS2": [3, 4]},
    ),
    "lab_pgs.txt": (
        "sampleset\tIID\tPGS\tSUM\tZ_norm2\nlab\t01\tPGS1\t0.5\t1\nlab\t02\tPGS1\t-1\t2\n"
        "reference\tHG1\tPGS1\t9\t9\n",
        {"PGS1": [0.5, -1], "PGS1 (ancestry-adjusted)": [1, 2]},
    ),
    "older.txt": (
        "sampleset\tIID\tDENOM\tPGS1_SUM\tPGS1_AVG\nlab\t01\t2\t4\t2\nlab\t02\t2\t6\t3\n",
        {"PGS1": [4, 6]},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name):
    text, expected = LAYOUTS[name]
    values = read_scores(write(tmp_path, name, text)).values
    assert values.groupby("score")["raw"].agg(list).to_dict() == expected
    assert set(values["id"]) == {"01", "02"}


def test_plinks_own_output(tmp_path, shared, plink2, plink19):
    folder = shared / "data" / "1000g-ad"
    variants = pd.read_csv(folder / "ad68.bim", sep=r"\s+", header=None).head(20)
    variants[[1, 4]].assign(weight=np.linspace(-1, 1, 20)).to_csv(
        tmp_path / "w", sep=" ", header=False, index=False
    )
    plink2("--bfile", folder / "ad68", "--score", "w", "cols=+scoresums", "--out", "new", cwd=tmp_path)
    plink19("--bfile", folder / "ad68", "--score", "w", "sum", "--out", "old", cwd=tmp_path)
    study = prsight.import_study(
        tmp_path / "study", scores=[tmp_path / "new.sscore", tmp_path / "old.profile"]
    )
    raw = study.query("SELECT * FROM scores").pivot(index="participant_id", columns="score", values="raw")
    written = pd.read_csv(tmp_path / "new.sscore", sep="\t", index_col="IID")["SCORE1_SUM"]
    assert len(study.participants) == 3202
    for name in ("new", "old"):
        np.testing.assert_allclose(raw.loc[written.index, name], written, atol=1e-4)


def test_prsice_thresholds_follow_the_selector(tmp_path):
    path = write(tmp_path, "ad.all_score", "FID IID Pt_5e-08 Pt_0.05\n1 a 1 6\n2 b 2 5\n3 c 3 4\n")
    best = write(tmp_path, "ad.best", "FID IID In_Regression PRS\n1 a Yes 6\n2 b Yes 5\n3 c Yes 4\n")
    study = prsight.import_study(tmp_path / "study", scores=[path, best])
    name = "ad (all thresholds)"
    assert model_named(study, name).run.thresholds == (5e-8, 0.05)
    assert list(select_sample(study, Selection(name), [name]).score(name, "z")) == [-1, 0, 1]
    assert list(select_sample(study, Selection(name, threshold=0.05), [name]).score(name, "z")) == [1, 0, -1]


def test_codes_and_outcomes_are_not_scores(tmp_path):
    path = write(tmp_path, "s.csv", "id,prs,PHENO\n007,0.5,1\n012,-0.5,2\nA13,-999,1\n")
    with pytest.raises(InputError, match='row 4: "-999" looks like a code'):
        read_scores(path)
    column_map = write(tmp_path, "map.toml", "[missing]\nprs = [-999]")
    visits = write(tmp_path, "v.csv", VISITS.replace("adni_mem", "apoe4"))
    study = prsight.import_study(tmp_path / "study", phenotypes=visits, scores=path, map=column_map)
    assert score_names(study) == ["prs"]
    notes = " ".join(import_notes(study))
    for told in (
        "People with dementia: 1",
        '2 people have the supplied score "prs"',
        '"apoe4" is not used as APOE',
    ):
        assert told in notes


def test_a_person_with_two_values_is_refused(tmp_path):
    with pytest.raises(InputError, match='rows 2 and 4: participant "a" has two different values'):
        read_scores(write(tmp_path, "s.csv", "id,prs\na,1\nb,2\na,3\n"))


def test_scores_add_up_and_are_replaced_only_when_asked(tmp_path):
    folder = tmp_path / "study"
    prsight.import_study(folder, scores=write(tmp_path, "one.csv", "id,one\na,1\nb,2\n"))
    study = prsight.import_study(folder, scores=write(tmp_path, "two.csv", "id,two\na,3\nb,4\n"))
    assert score_names(study) == ["one", "two"]
    changed = write(tmp_path, "one.csv", "id,one\na,1\nb,5\n")
    with pytest.raises(StudyError, match="--replace"):
        prsight.import_study(folder, scores=changed)
    study = prsight.import_study(folder, scores=changed, replace=True)
    assert list(study.query("SELECT raw FROM scores ORDER BY score, participant_id")["raw"]) == [1, 5, 3, 4]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.csv", "participant_id,score\n012,prs\nzz,prs\n"),
        ("prs.txt", "012\n"),
        ("prs.keep", "0 012\n0 zz\n"),
    ],
)
def test_members_of_a_scores_own_gwas_are_not_judged_on_it(tmp_path, name, text):
    study = prsight.import_study(
        tmp_path / "study",
        phenotypes=write(tmp_path, "v.csv", VISITS),
        scores=write(tmp_path, "s.csv", "id,prs,other\n007,1,1\n012,2,2\nA13,4,4\n"),
    )
    study = prsight.import_study(study.path, gwas_members=write(tmp_path, name, text))
    assert list(select_sample(study, Selection("prs"), ["prs"]).people.index) == ["007", "A13"]
    assert len(select_sample(study, Selection("other"), ["other"]).people) == 3
    with pytest.raises(InputError, match="does not say which score"):
        prsight.import_study(study.path, gwas_members=write(tmp_path, "members.txt", "012\n"))
