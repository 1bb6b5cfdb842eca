"""Summary statistics reduced to one variant a locus, by the rule of the study's own scan."""

import numpy as np
import pandas as pd

from prsight.genetics.match_report import MatchReport
from prsight.genetics.matching import Fate, Match
from prsight.genetics.weights import apoe_snp_rows
from prsight.study.genotypes import read_dosages
from prsight.study.store import Study

# This many people measure an r² of 0.1 to about ±0.01, and keep a chromosome's dosages in memory.
_LD_PEOPLE = 5_000
# A published GWAS tested these variants itself, and mixed ancestry alone can fail them here.
_ACCEPTED_QC = ("pass", "Hardy-Weinberg")


def clump_match(study: Study, report: MatchReport) -> Match:
    """Only genotypes are read, so nobody's outcome shapes the score."""
    from prsight.genetics.clumping import clump  # loads Numba, which plain weights do without

    match, pairs = report.match, report.match.applied().sort_values("at")
    at = pairs["at"].to_numpy()
    is_apoe_snp = np.any(list(apoe_snp_rows(report.weights).values()), axis=0)[at]
    in_region = report.is_apoe[at] & ~is_apoe_snp
    is_poor = ~_is_well_genotyped(study, pairs) & ~report.is_apoe[at]
    rivals = pairs[~report.is_apoe[at] & ~is_poor]
    at_rival, variant_index = rivals["at"].to_numpy(), rivals["variant_index"].to_numpy()
    samples = _ld_samples(study)
    leads = clump(
        rivals["chrom"].cat.codes,
        rivals["pos"],
        report.weights.rows["neg_log10_p"].to_numpy()[at_rival],
        lambda rows: read_dosages(study, variant_index[rows], samples),
    )
    match = match.with_fate(at[in_region], Fate.APOE_REGION).with_fate(at[is_poor], Fate.FAILED_QC)
    return match.with_fate(np.delete(at_rival, leads), Fate.CLUMPED)


def _is_well_genotyped(study: Study, pairs: pd.DataFrame) -> np.ndarray:
    poor = study.query(
        "SELECT variant_index FROM variants WHERE NOT list_contains(?, qc)", [list(_ACCEPTED_QC)]
    )
    return np.asarray(~pairs["variant_index"].isin(poor["variant_index"]))


def _ld_samples(study: Study) -> np.ndarray:
    """Chosen by ID, so that the order of the genotype file does not matter."""
    samples = study.query(
        "SELECT sample_index FROM samples WHERE qc = 'pass' ORDER BY md5(sample_id), sample_index LIMIT ?",
        [_LD_PEOPLE],
    )
    return np.sort(samples["sample_index"].to_numpy())
