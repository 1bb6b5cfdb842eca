"""GWAS summary statistics, clumped and thresholded."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from weights_support import people, random_calls, scored, study_of, weights_file

import prsight
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection
from prsight.errors import InputError
from prsight.readers.weights import read_weights
from prsight.schema import THRESHOLDS

SSF = "chromosome base_pair_location effect_allele other_allele beta standard_error p_value"
A, B, C, D, E = random_calls(3, 5, 300)
LINKED = np.where(np.arange(300) < 20, B, A)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    records = [
        ("1 100 rs1 A G", A),
        ("1 200 rs2 A G", LINKED),
        ("2 100 rs3 A G", B),
        ("3 100 rs4 A G", np.where(np.arange(300) < 100, -1, C)),
        ("19 44908684 rs429358 T C", D),
        ("19 44910000 rs5 A G", E),
        ("X 100 rs6 A G", C),
    ]
    return study_of(tmp_path_factory.mktemp("summary"), records)


def statistics(folder, *rows, header=SSF):
    return weights_file(folder, *rows, header=header, top="")


@pytest.mark.parametrize(
    ("first", "second", "column", "leader"),
    [
        ("1e-400", "1e-900", "p_value", LINKED),
        ("1E-900", "3.2e-400", "p_value", A),
        ("400", "900", "neg_log_10_p_value", LINKED),
        ("0", "0", "p_value", LINKED),  # beta over its standard error decides
    ],
)
def test_the_smaller_p_leads_however_small(study, tmp_path, first, second, column, leader):
    rows = [f"1 100 G A 0.5 0.01 {first}", f"1 200 G A 0.5 0.001 {second}"]
    result = scored(study, statistics(tmp_path, *rows, header=SSF.replace("p_value", column)))
    assert_allclose(result.raw(5e-5), 0.5 * leader)


def test_thresholds_apoe_and_quality(study, tmp_path):
    rows = [
        "1 100 G A 0.1 0.1 8e-4",
        "1 200 G A 9 0.1 0.002",
        "2 100 A G 0.2 0.1 0.01",
        "3 100 G A 9 0.1 1e-9",
        "19 44908684 C T 1.2 0.1 1e-50",
        "19 44910000 G A 9 0.1 1e-60",
        "4 1 G A 9 0.1 0.011",
        "4 2 G A #NA #NA #NA",
    ]
    result = scored(study, statistics(tmp_path, *rows))
    assert result.details["fates"] == {
        "matched": 3,
        "clumped with a stronger variant": 1,
        "in the APOE region": 1,
        "failed QC": 1,
        "no p-value": 1,
        "p above 0.01": 1,
    }
    for threshold in THRESHOLDS:
        outside = 0.1 * A * (threshold >= 8e-4) + 0.2 * (2 - B) * (threshold >= 0.01)
        assert_allclose(result.raw(threshold, with_apoe=False), outside, atol=1e-12)
        selected = score_values(result.study, Selection(threshold=threshold), "test")
        assert_allclose(selected["raw"], outside + 1.2 * D, atol=1e-12)
    assert result.run.chosen_threshold == 8e-4


@pytest.mark.parametrize("ratio", ["odds_ratio", "hazard_ratio"])
def test_ratios_are_logged_and_23_is_x(tmp_path, ratio):
    weights = read_weights(statistics(tmp_path, "23 100 G A 2 0.1 1e-8", header=SSF.replace("beta", ratio)))
    assert (weights.rows["chrom"][0], weights.rows["weight"][0]) == ("X", pytest.approx(np.log(2)))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("#CHROM POS ID REF ALT A1 TEST BETA P", "1 100 rs1 A G A ADD 0.3 1e-8"),
        ("CHROM GENPOS ID ALLELE0 ALLELE1 TEST BETA LOG10P", "1 100 rs1 G A ADD 0.3 8"),
        ("CHR POS MarkerID Allele1 Allele2 AF_Allele2 BETA p.value", "1 100 rs1 G A 0.2 0.3 1e-8"),
        ("MarkerName Allele1 Allele2 Effect StdErr P-value", "rs1 a g 0.3 0.1 1e-8"),
    ],
    ids=["PLINK", "REGENIE", "SAIGE", "METAL"],
)
def test_each_tools_effect_allele(study, tmp_path, header, row):
    assert_allclose(scored(study, statistics(tmp_path, row, header=header)).raw(5e-5), 0.3 * (2 - A))


@pytest.mark.parametrize(
    ("row", "message"),
    [("1 100 G A 0.1 0.1 7.3", "is not a p-value"), ("1 100 G A 0.1 0.1 0.5", "no variant with p ≤ 0.01")],
)
def test_unusable_p_values_are_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read_weights(statistics(tmp_path, row))


def test_a_gwas_denser_than_the_study_is_accepted_and_one_that_misses_it_is_not(study, tmp_path):
    elsewhere = [f"7 {pos} G A 0.1 0.1 0.001" for pos in range(1, 200)]
    covering = [f"{site} G A 0.1 0.1 0.001" for site in ("1 100", "1 200", "2 100", "3 100")]
    assert scored(study, statistics(tmp_path, *covering, *elsewhere)).details["fates"]["matched"] == 2
    with pytest.raises(InputError, match="was not scored"):
        scored(study, statistics(tmp_path, *elsewhere))


def test_plinks_own_scan_gives_plinks_clumps_and_sums(plink2, plink19, tmp_path):
    """Variants come in runs of near copies, so that PLINK 1.9's haplotype r² picks the same leads."""
    rng = np.random.default_rng(5)
    founders = random_calls(6, 40, 600)
    calls = np.where(rng.random((200, 600)) < 0.05, random_calls(7, 200, 600), founders.repeat(5, axis=0))
    records = [(f"{1 + i // 100} {1000 * (i + 1)} rs{i} A G", row) for i, row in enumerate(calls)]
    study = study_of(tmp_path, records)
    trait = rng.normal(0, 0.2, 40) @ founders + rng.normal(size=600)
    table = pd.DataFrame({"#IID": people(600), "y": trait, "c": rng.normal(size=600)})
    table.to_csv(tmp_path / "t", sep="\t", index=False)
    plink2("--vcf", "calls.vcf", "--make-bed", "--out", "g", cwd=tmp_path)
    plink2("--bfile", "g", "--pheno", "t", "--pheno-name", "y", "--covar-name", "c", "--glm", cwd=tmp_path)
    result = scored(study, tmp_path / "plink2.y.glm.linear")
    assert result.details["fates"]["covariate or non-additive test"] == 200

    scan = pd.read_csv(tmp_path / "plink2.y.glm.linear", sep="\t").query("TEST == 'ADD'")
    scan.rename(columns={"ID": "SNP"}).to_csv(tmp_path / "scan", sep="\t", index=False)
    rule = ["--clump-p1", 0.01, "--clump-p2", 0.01, "--clump-r2", 0.1, "--clump-kb", 1000]
    plink19("--bfile", "g", "--clump", "scan", *rule, cwd=tmp_path)
    leads = scan[scan["ID"].isin(pd.read_csv(tmp_path / "plink.clumped", sep=r"\s+")["SNP"])]
    for threshold in (5e-5, 0.01):
        leads.loc[leads["P"] <= threshold, ["ID", "A1", "BETA"]].to_csv(tmp_path / "w", sep="\t", index=False)
        plink2("--bfile", "g", "--score", "w", "header", "cols=scoresums", cwd=tmp_path)
        expected = pd.read_csv(tmp_path / "plink2.sscore", sep="\t")["SCORE1_SUM"]
        assert_allclose(result.raw(threshold), expected, atol=1e-4)


def test_outcomes_change_neither_the_scores_nor_the_default_threshold(study, study_copy, tmp_path):
    file = statistics(tmp_path, "1 100 G A 0.1 0.1 1e-6", "2 100 G A 0.2 0.1 0.009")
    before = scored(study, file)
    rows = [
        f"{person},70,{'dementia' if ill else 'CN'}\n" for person, ill in zip(people(300), B > 0, strict=True)
    ]
    (tmp_path / "visits.csv").write_text("participant_id,age,diagnosis\n" + "".join(rows))
    after = scored(prsight.import_study(study_copy(study).path, phenotypes=[tmp_path / "visits.csv"]), file)
    assert before.run.chosen_threshold == after.run.chosen_threshold == 5e-5
    assert_allclose(after.raw(0.01), before.raw(0.01))
