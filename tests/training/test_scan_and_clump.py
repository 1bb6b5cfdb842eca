import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from prsight.genetics import scan_summary
from prsight.genetics.calls import GenotypeBlock, pack, to_levels
from prsight.genetics.clumping import clump
from prsight.genetics.gwas import ScanModel, centred_dosages, neg_log10_p, scan


def linked_calls(rng, variants, people):
    """Neighbours share most of their haplotypes."""
    latent = rng.normal(size=(variants, people, 2))
    for row in range(1, variants):
        latent[row] = 0.85 * latent[row - 1] + np.sqrt(1 - 0.85**2) * latent[row]
    return (latent > rng.uniform(-1, 1, (variants, 1, 1))).sum(axis=2).astype(np.float32)


def as_block(dosages, packed=True):
    levels = to_levels(dosages)
    return GenotypeBlock(np.arange(len(levels)), pack(levels) if packed else levels, packed, levels.shape[1])


def write_bed(path, calls, positions):
    properties = {
        "iid": [f"p{person}" for person in range(calls.shape[1])],
        "sid": [f"v{variant}" for variant in range(len(calls))],
        "chromosome": ["1"] * len(calls),
        "bp_position": positions,
        "allele_1": ["A"] * len(calls),
        "allele_2": ["C"] * len(calls),
    }
    to_bed(path, calls.T, properties=properties)


def test_scan_equals_plink2_glm(plink2, tmp_path):
    rng = np.random.default_rng(0)
    calls, chosen = linked_calls(rng, 200, 403), np.sort(rng.choice(403, 301, replace=False))
    covariates = rng.normal(size=(301, 5))
    outcomes = rng.normal(size=(301, 2)) + covariates[:, :2] + calls[[20, 90]][:, chosen].T
    write_bed(tmp_path / "g.bed", calls, np.arange(1, 201))
    table = pd.DataFrame(np.hstack([outcomes, covariates]), columns=list("yzabcde"))
    table.insert(0, "IID", [f"p{person}" for person in chosen])
    table.to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    options = (
        "--bfile g --pheno t.tsv --pheno-name y z --covar t.tsv --covar-name a-e --glm hide-covar omit-ref"
    )
    plink2(*options.split(), cwd=tmp_path)

    model = ScanModel.of(chosen, outcomes, covariates)
    found = scan(as_block(calls), model, np.zeros(200))
    for beta, se, name in zip(found.beta, found.se, "yz", strict=True):
        expected = pd.read_csv(tmp_path / f"plink2.{name}.glm.linear", sep="\t")
        np.testing.assert_allclose(beta, expected["BETA"], rtol=1e-5)
        np.testing.assert_allclose(se, expected["SE"], rtol=1e-5)
        np.testing.assert_allclose(
            10 ** -neg_log10_p(beta / se, model.degrees_of_freedom), expected["P"], rtol=1e-5
        )


@pytest.mark.parametrize("packed", [True, False])
def test_missing_calls_take_the_mean_of_the_scanned_people(packed):
    rng = np.random.default_rng(1)
    dosages = linked_calls(rng, 12, 90) if packed else rng.uniform(0, 2, (12, 90)).astype(np.float32)
    dosages[rng.random(dosages.shape) < 0.1] = np.nan
    block, chosen = as_block(dosages, packed), rng.permutation(90)[:70]
    outcome, covariates = rng.normal(size=(70, 1)), rng.normal(size=(70, 7))
    found = scan(block, ScanModel.of(chosen, outcome, covariates), np.zeros(12))
    centred, _ = centred_dosages(block, chosen)
    for variant, row in enumerate(block.dosages(chosen).astype(float)):
        filled = np.where(np.isnan(row), np.nanmean(row), row)
        design = np.column_stack([filled, np.ones(70), covariates])
        coefficients, squares, *_ = np.linalg.lstsq(design, outcome[:, 0])
        se = np.sqrt(squares[0] / (70 - 9) * np.linalg.inv(design.T @ design)[0, 0])
        assert (found.beta[0, variant], found.se[0, variant]) == pytest.approx(
            (coefficients[0], se), abs=1e-6
        )
        np.testing.assert_allclose(centred[variant], filled - filled.mean(), atol=1e-6)


def test_swapping_alleles_changes_only_the_sign_and_filters_hold_at_their_edge():
    rng = np.random.default_rng(2)
    calls = linked_calls(rng, 30, 100)
    calls[5:][rng.random((25, 100)) < 0.05] = np.nan
    calls[:5] = [np.arange(100) < 10, np.arange(100) < 9, np.ones(100), np.full(100, np.nan), calls[4]]
    model = ScanModel.of(np.arange(100), rng.normal(size=(100, 3)), calls[4][:, None].astype(float))
    found, swapped = (scan(as_block(rows), model, np.full(30, 0.05)) for rows in (calls, 2 - calls))
    assert np.isfinite(found.beta[0, :5]).tolist() == [True, False, False, False, False]
    np.testing.assert_array_equal(found.beta, -swapped.beta)
    np.testing.assert_array_equal(found.se, swapped.se)


@pytest.mark.parametrize(("t", "freedom"), [(5, 460), (60, 460), (200, 460), (40, 24_000), (90, 24_000)])
def test_p_values_do_not_underflow(t, freedom):
    at_t = stats.t.logpdf(t, freedom)
    tail, _ = integrate.quad(lambda x: np.exp(stats.t.logpdf(x, freedom) - at_t), t, t + 60, points=[t + 1])
    assert neg_log10_p(np.array([-t]), freedom)[0] == pytest.approx(
        -(at_t + np.log(2 * tail)) / np.log(10), abs=1e-3
    )


def plain_clump(chrom, pos, significance, calls, r2, window):
    free, leads = set(range(len(pos))), []
    squared = np.corrcoef(calls) ** 2
    for lead in sorted(free, key=lambda row: -significance[row]):
        if lead in free:
            leads.append(lead)
            near = {row for row in free if chrom[row] == chrom[lead] and abs(pos[row] - pos[lead]) < window}
            free -= {lead} | {row for row in near if squared[lead, row] > r2}
    return leads


@given(st.integers(0, 10_000), st.sampled_from([0.1, 0.37]), st.sampled_from([1, 5, 1000]))
def test_clumping_equals_a_plain_twin(seed, r2, window_kb):
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(60)
    calls = linked_calls(rng, 60, 151)[shuffled]
    chrom, pos = np.repeat(["1", "2"], 30)[shuffled], np.tile(500 * np.arange(30), 2)[shuffled]
    significance = rng.integers(2, 12, 60).astype(float)  # many ties
    leads = clump(chrom, pos, significance, lambda rows: calls[rows].T, r2=r2, window_kb=window_kb)
    assert leads.tolist() == plain_clump(chrom, pos, significance, calls, r2, 1000 * window_kb)


def test_a_million_tests_reduce_to_a_few_thousand_points_and_keep_their_peaks():
    rng = np.random.default_rng(4)
    abs_t = np.abs(rng.standard_t(460, 1_000_000)).astype(np.float32)
    abs_t[::7], abs_t[[1000, 1002]] = np.nan, (30, 29.99)
    column = np.arange(len(abs_t)) * scan_summary.COLUMNS // len(abs_t)
    ascending = np.sort(abs_t[~np.isnan(abs_t)])
    thinned = scan_summary.thin(abs_t, column)
    assert 2000 < len(thinned) < 10_000 and not np.isnan(abs_t[thinned]).any()
    tallest, shown = (
        pd.Series(abs_t).groupby(column).max(),
        pd.Series(abs_t[thinned]).groupby(column[thinned]).max(),
    )
    assert (tallest - shown).max() < 0.35
    assert scan_summary.strongest(abs_t, ascending)[:2].tolist() == [1000, 1002]

    chi2 = stats.chi2.isf(2 * stats.t.sf(np.median(ascending), 460), 1)
    assert scan_summary.inflation(ascending, 460) == pytest.approx(chi2 / stats.chi2.median(1), rel=1e-5)
    bulk = scan_summary.quantiles(ascending, 460).query("expected < 3")
    np.testing.assert_allclose(bulk["observed"], bulk["expected"], atol=0.05)
