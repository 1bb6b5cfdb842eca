from fractions import Fraction
from math import factorial

import numpy as np
import pandas as pd
import pytest
from genotype_files import cohort, imported, notes
from hypothesis import given
from hypothesis import strategies as st

from prsight.genetics import pcs
from prsight.genetics.apoe import allele_counts, in_apoe_region
from prsight.genetics.calls import pack, to_levels
from prsight.genetics.hardy_weinberg import hardy_weinberg_p
from prsight.genetics.kinship import king_pairs
from prsight.genetics.panel import prune
from prsight.parallel import workers


def packed(dosages):
    return pack(to_levels(np.ascontiguousarray(dosages.T, np.float32)))


@pytest.fixture(scope="module")
def hapmap(shared, tmp_path_factory):
    return imported(tmp_path_factory.mktemp("hapmap"), shared / "data/hapmap3/hapmap3.bed")


@pytest.fixture
def plink_on_hapmap(shared, plink2, tmp_path):
    def run(*options):
        plink2(
            "--bfile",
            shared / "data/hapmap3/hapmap3",
            "--nonfounders",
            "--threads",
            1,
            *options,
            "--out",
            tmp_path / "out",
        )
        return lambda ending: pd.read_csv(tmp_path / f"out.{ending}", sep="\t")

    return run


def test_call_rates_and_frequencies_equal_plink(hapmap, plink_on_hapmap):
    output, variants = plink_on_hapmap("--missing", "--freq"), hapmap.table("variants")
    np.testing.assert_allclose(1 - variants["call_rate"], output("vmiss")["F_MISS"], rtol=1e-5)
    np.testing.assert_allclose(1 - hapmap.table("samples")["call_rate"], output("smiss")["F_MISS"], rtol=1e-5)
    np.testing.assert_allclose(variants["alt_frequency"], output("afreq")["ALT_FREQS"], rtol=1e-5)


def test_hardy_weinberg_in_the_main_cluster_equals_plink(hapmap, plink_on_hapmap, tmp_path):
    cluster = hapmap.query("SELECT family_id, sample_id FROM samples WHERE main_ancestry")
    cluster.to_csv(tmp_path / "keep", sep="\t", header=False, index=False)
    expected = plink_on_hapmap("--keep", tmp_path / "keep", "--hardy")("hardy")["P"]
    np.testing.assert_allclose(hapmap.table("variants")["hwe_p"], expected, rtol=1e-5)


def test_kinship_equals_plink(hapmap, plink_on_hapmap):
    table = plink_on_hapmap("--make-king-table", "--king-table-filter", 0.09375)("kin0")
    expected = {frozenset(pair): value for *pair, value in table[["IID1", "IID2", "KINSHIP"]].to_numpy()}
    found = {frozenset(pair): value for *pair, value, _ in hapmap.table("relatives").to_numpy()}
    assert len(found) > 100
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("exact", [True, False])
def test_pcs_equal_plink_up_to_sign(shared, hapmap, plink_on_hapmap, tmp_path, monkeypatch, exact):
    if not exact:
        monkeypatch.setattr(pcs, "_EXACT_PEOPLE", 0)
        hapmap = imported(tmp_path, shared / "data/hapmap3/hapmap3.bed")
    used = hapmap.query("SELECT variant_id FROM variants JOIN panel USING (variant_index) WHERE pcs")
    used.to_csv(tmp_path / "used", header=False, index=False)
    expected = plink_on_hapmap("--extract", tmp_path / "used", "--pca", 10, "meanimpute")("eigenvec").iloc[
        :, 2:
    ]
    ours = hapmap.table("samples").filter(regex=r"^pc\d").to_numpy()
    np.testing.assert_allclose(ours * np.sign((ours * expected.to_numpy()).sum(axis=0)), expected, atol=1e-5)
    eigenvalues = np.loadtxt(tmp_path / "out.eigenval")
    np.testing.assert_allclose(hapmap.facts["genotypes"]["pc_eigenvalues"], eigenvalues, rtol=1e-5)


def test_the_main_cluster_of_hapmap_is_one_continent(shared, hapmap):
    labels = pd.read_csv(shared / "data/hapmap3/hapmap3_populations.txt", sep="\t", index_col="IID")
    samples = hapmap.table("samples")
    east_asian = samples["sample_id"].map(labels["population"]).isin(["CHB", "CHD", "JPT"])
    assert samples["main_ancestry"].tolist() == east_asian.tolist()


@pytest.mark.parametrize("populations", [(1.0,), (0.45, 0.3, 0.25), (0.97, 0.03)])
def test_the_main_cluster_is_the_largest_population(tmp_path, populations):
    study = imported(tmp_path, cohort(600, 3_000, populations=populations).bed(tmp_path / "a.bed"))
    assert study.table("samples")["main_ancestry"].tolist() == list(np.arange(600) < 600 * populations[0])
    assert study.facts["genotypes"]["variant_qc"]["Hardy-Weinberg"] == 0


def test_the_fewest_passes_settle_the_real_pcs_with_any_workers(monkeypatch):
    monkeypatch.setattr(pcs, "_AFFORDABLE_CALLS", 0)
    monkeypatch.setattr(pcs, "_EXACT_PEOPLE", 0)
    dosages = cohort(400, 2_500, populations=(0.5, 0.3, 0.2), fst=0.03).dosages
    results = []
    for count in (1, 3):
        with workers(count):
            results.append(pcs.principal_components(packed(dosages), 400).vectors)
    np.testing.assert_array_equal(*results)
    p = dosages.mean(axis=0) / 2
    matrix = (dosages - 2 * p) / np.sqrt(2 * p * (1 - p))
    expected = np.linalg.eigh(matrix @ matrix.T)[1][:, :-3:-1]
    np.testing.assert_allclose(abs(results[0][:, :2]), abs(expected), atol=1e-5)


def test_pruning_equals_a_plain_twin():
    rng, dosages = np.random.default_rng(0), cohort(200, 700).dosages
    for column in range(60, 700, 2):
        copied = rng.random(200) < 0.6
        dosages[copied, column] = dosages[copied, column - rng.integers(1, 60)]
    chrom, r2, kept = np.arange(700) // 300, np.corrcoef(dosages.T) ** 2, []
    for row in range(700):
        if not any(
            r2[row, other] > 0.2 for other in kept if row - other <= 50 and chrom[row] == chrom[other]
        ):
            kept.append(row)
    assert len(kept) < 600
    assert prune(packed(dosages), 200, chrom).tolist() == kept


@given(st.integers(0, 150), st.integers(0, 150), st.integers(0, 150))
def test_hardy_weinberg_equals_exact_arithmetic(hom_ref, het, hom_alt):
    def weight(step):
        counts = (hom_ref - step, het + 2 * step, hom_alt - step)
        return Fraction(2 ** counts[1], factorial(counts[0]) * factorial(counts[1]) * factorial(counts[2]))

    weights = [weight(step) for step in range(-(het // 2), min(hom_ref, hom_alt) + 1)]
    expected = sum(each for each in weights if each <= weight(0)) / sum(weights)
    found = hardy_weinberg_p(np.array([hom_ref]), np.array([het]), np.array([hom_alt]))
    assert found[0] == pytest.approx(float(expected), rel=1e-9, abs=0)


def test_hardy_weinberg_at_biobank_counts():
    found = hardy_weinberg_p(
        np.array([250_000, 500_000]), np.array([500_000, 0]), np.array([250_000, 500_000])
    )
    assert found.tolist() == [1, 0]


def test_king_equals_a_plain_twin():
    dosages = cohort(70, 600, missing=0.1, populations=(0.5, 0.5)).dosages
    pairs = king_pairs(packed(dosages), 70, at_least=-10)
    assert len(pairs) == 70 * 69 / 2
    first, second = dosages[pairs["first"]], dosages[pairs["second"]]
    both = ~np.isnan(first + second)
    fewer_hets = np.minimum(((first == 1) & both).sum(axis=1), ((second == 1) & both).sum(axis=1))
    np.testing.assert_allclose(
        pairs["kinship"], 0.5 - np.nansum((first - second) ** 2, axis=1) / (4 * fewer_hets)
    )


def test_each_filter_labels_its_own_and_the_counts_add_up(tmp_path):
    people = cohort(200, 600)
    people.dosages[:11, 0] = np.nan
    people.dosages[:10, 1] = np.nan
    people.dosages[:, 2] = 0
    people.dosages[:, 3] = 1
    people.variants.loc[599, "chrom"] = "23"
    people.dosages[50, 10:22] = np.nan
    people.dosages[51, 10:21] = np.nan
    study = imported(tmp_path, people.bed(tmp_path / "a.bed"))
    variants, facts = study.table("variants"), study.facts["genotypes"]
    failed = {0: "call rate", 2: "monomorphic", 3: "Hardy-Weinberg", 599: "not autosomal"}
    assert variants["qc"][variants["qc"] != "pass"].to_dict() == failed
    assert facts["variant_qc"] == {"imputation quality": 0, **variants["qc"].value_counts()}
    assert study.query("SELECT sample_index FROM samples WHERE qc != 'pass'")["sample_index"].tolist() == [50]
    assert facts["sample_qc"] == {"call rate": 1, "pass": 199}
    np.testing.assert_allclose(variants["alt_frequency"], np.nanmean(np.delete(people.dosages, 50, 0), 0) / 2)


def test_few_variants_judge_nobody(tmp_path):
    people = cohort(100, 400)
    people.dosages[0, :100] = np.nan
    study = imported(tmp_path, people.bed(tmp_path / "a.bed"))
    samples = study.table("samples")
    assert (samples["qc"] == "pass").all() and samples["main_ancestry"].all() and "pc1" not in samples
    assert "Kinship was not assessed" in notes(study) and "PCs and ancestry were not assessed" in notes(study)


def test_apoe_region_and_allele_counts():
    chrom, pos = ["19", "19", "19", "1"], [44_409_038, 44_409_039, 46_412_650, 45_000_000]
    assert in_apoe_region(chrom, pos, "GRCh37").tolist() == [False, True, True, False]
    assert in_apoe_region(chrom, pos, "GRCh38").tolist() == [True, True, False, False]
    assert not in_apoe_region(chrom, pos, "other").any()
    counts = allele_counts(pd.Series(["e2/e4", "e4/e4", "e3/e3", None]))
    np.testing.assert_array_equal(counts, [[1, 1], [0, 2], [0, 0], [np.nan, np.nan]])
