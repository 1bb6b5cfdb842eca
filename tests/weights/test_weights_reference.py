"""Real genotypes and real scoring files, against PLINK 2 and plain sums."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from weights_support import Scored, random_calls, scored, study_of, weights_file

import prsight
from prsight.analyses.scoring.apply import match_published
from prsight.errors import InputError
from prsight.genetics.published import alzheimer_variants

FILES = [
    "ad68.bed",
    "ad68.pgen",
    "ad68.vcf.gz",
    "ad68.bgen",
    "no-rsids-ref-swapped.vcf.gz",
    "wrong-rsids.bed",
]


def imported(shared, folder, file):
    return prsight.import_study(folder / "study", genotypes=[shared / "data/1000g-ad" / file], build="GRCh38")


def plink_sums(path):
    return pd.read_csv(path, sep="\t", index_col="#IID")["SCORE1_SUM"].sort_index()


@pytest.mark.parametrize("file", FILES)
def test_sums_equal_plinks(shared, tmp_path, file):
    expected = plink_sums(shared / "data/1000g-ad/expected-alzheimer.sscore")
    study = imported(shared, tmp_path, file)
    from_file = scored(study, shared / "data/published-weights/alzheimer-grch38.txt")
    for result in (from_file, Scored(study, "alzheimer")):
        assert list(result.series().index.str.removeprefix("0_")) == list(expected.index)
        assert_allclose(result.raw(), expected, atol=1e-4)
        assert result.details["fates"] == {"matched": 67, "not in the study": 18}
    assert ("Conflicting rsIDs: 66 variants" in from_file.summary) == (file == "wrong-rsids.bed")
    assert len(match_published(study)) == 67


def test_the_form_without_apoe_equals_plinks_without_the_region(shared, plink2, tmp_path):
    weights = shared / "data/published-weights/alzheimer-grch38.txt"
    pd.read_csv(weights, sep="\t", comment="#").to_csv(tmp_path / "w", sep="\t", index=False)
    (tmp_path / "region").write_text("19 43905782 45909393\n")
    arguments = ["--exclude", "bed1", "region", "--score", "w", 1, 4, 6, "header", "cols=scoresums"]
    plink2("--bfile", shared / "data/1000g-ad/ad68", *arguments, cwd=tmp_path)
    result = scored(imported(shared, tmp_path, "ad68.bed"), weights)
    assert_allclose(result.raw(with_apoe=False), plink_sums(tmp_path / "plink2.sscore"), atol=1e-4)
    assert result.details["shares"]["without_apoe"]["found"] == 65


# PLINK 2.00a3.5 departs from its own manual for non-additive dosages, so those have a plain twin instead.
@pytest.mark.parametrize(
    ("model", "dosages"),
    [("additive", []), ("additive", ["dosage-freq=0.7"]), ("dominant", []), ("recessive", [])],
)
def test_missing_calls_dosages_and_models_equal_plinks(plink2, tmp_path, model, dosages):
    missing = 0.01 if model == "additive" else 0  # PLINK fills a non-additive term in another way
    plink2("--dummy", 101, 300, missing, "acgt", *dosages, "--seed", 1, "--out", "g", cwd=tmp_path)
    variants = pd.read_csv(tmp_path / "g.pvar", sep="\t")
    rng = np.random.default_rng(0)
    flags = f"{model == 'dominant'} {model == 'recessive'}"
    rows = [
        f"{row.ID} {rng.choice([row.REF, row.ALT])} {rng.normal():.4f} {flags}"
        for row in variants.itertuples()
    ]
    file = weights_file(tmp_path, *rows, header="ID A1 weight is_dominant is_recessive", top="")
    modifier = [] if model == "additive" else [model]
    plink2("--pfile", "g", "--score", file, "header", *modifier, "cols=scoresums", cwd=tmp_path)
    study = prsight.import_study(tmp_path / "study", genotypes=[tmp_path / "g.pgen"], build="other")
    # Dosages are stored to within 0.004 each.
    tolerance = 0.15 if dosages else 1e-4
    assert_allclose(scored(study, file).raw(), plink_sums(tmp_path / "plink2.sscore"), atol=tolerance)


CATALOG = {
    "PGS000001.txt.gz": ("GRCh38", None),
    "PGS000001_hmPOS_GRCh37.txt": ("GRCh37", "hm_pos"),
    "PGS000001_hmPOS_GRCh38.txt.gz": ("GRCh38", "hm_pos"),
    "PGS000781.txt.gz": ("GRCh38", None),
    "PGS000802_hmPOS_GRCh37.txt": ("GRCh37", "hm_pos"),
    "PGS000899.txt.gz": ("GRCh37", "chr_position"),
    "PGS004255_hmPOS_GRCh38.txt.gz": ("GRCh38", "hm_pos"),
}


def plain_weight(row, copies):
    if "dosage_0_weight" in row:
        return row[f"dosage_{copies}_weight"]
    if row.get("is_dominant"):
        return row["effect_weight"] * (copies > 0)
    return row["effect_weight"] * (copies == 2 if row.get("is_recessive") else copies)


@pytest.mark.parametrize(
    ("file", "build", "position"),
    [(file, *how) for file, how in CATALOG.items()]
    + [("PGS004255_hmPOS_GRCh38.txt.gz", "GRCh37", "chr_position")],
)
def test_catalog_files_equal_plain_sums(shared, tmp_path, file, build, position):
    """The study has either the file's positions and no rsIDs, or its rsIDs at other positions."""
    path = shared / "data/pgs-catalog" / file
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    table = pd.read_csv(io.BytesIO(content), sep="\t", comment="#")
    rows = table.rename(columns={"reference_allele": "other_allele"}).to_dict("records")
    copies, records = random_calls(1, len(rows), 30), []
    for number, row in enumerate(rows):
        site = f"{row['chr_name']} " + (
            f"{row[position]} ." if position else f"{1000 + number} {row['rsID']}"
        )
        if number % 2:
            records.append((f"{site} {row['other_allele']} {row['effect_allele']}", copies[number]))
        else:
            records.append((f"{site} {row['effect_allele']} {row['other_allele']}", 2 - copies[number]))
    result = scored(study_of(tmp_path, records, build), path)
    expected = [sum(map(plain_weight, rows, person)) for person in copies.T]
    assert set(result.fates) == {"matched"}
    assert_allclose(result.raw(), expected, atol=1e-9)


def test_the_only_other_catalog_file_is_refused_for_its_haplotypes(shared, tmp_path):
    (file,) = [path for path in (shared / "data/pgs-catalog").iterdir() if path.name not in CATALOG]
    study = study_of(tmp_path, [("1 100 rs2476601 G A", [0, 1, 2])])
    with pytest.raises(InputError, match=r"8 diplotype or haplotype.*row 2, HLA-DR3/HLA-DR4"):
        scored(study, file, min_match=0)


def test_the_bundled_table_holds_the_published_figures(shared):
    theirs = pd.read_csv(shared / "data/published-weights/alzheimer-variants.tsv", sep="\t", index_col="rsid")
    ours = alzheimer_variants().set_index("rsid").loc[theirs.index]
    names = {
        "effect_allele": "minor_allele",
        "other_allele": "major_allele",
        "beta": "score_beta",
        "frequency": "maf",
    }
    assert len(alzheimer_variants()) == len(theirs)
    for column in (*names, "pos_grch37", "pos_grch38", "odds_ratio"):
        assert list(ours[column]) == list(theirs[names.get(column, column)])
