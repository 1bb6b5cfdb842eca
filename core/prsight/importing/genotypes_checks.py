"""The quality filters, applied in order to the calls of an import."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics import qc
from prsight.genetics.hardy_weinberg import hardy_weinberg_p
from prsight.genetics.tallies import Tally
from prsight.importing.genotypes_staged import StagedCalls


@dataclass(frozen=True)
class CallChecks:
    autosome: NDArray[np.int8]  # each variant's chromosome, or 0 if it is not an autosome
    call_rate: qc.Values  # among all samples
    tally: Tally  # among the samples that pass
    imputation_r2: qc.Values
    failures: dict[str, qc.Mask]
    sample_call_rate: qc.Values  # over the autosomal variants with a good call rate
    sample_qc: pd.Categorical
    notes: list[str]

    @property
    def passing_samples(self) -> qc.Mask:
        return np.asarray(self.sample_qc == qc.PASS)


def check_calls(calls: StagedCalls, variants: pa.Table) -> CallChecks:
    """Variants are judged first, so that nobody fails for variants that their array does not have."""
    autosome = (
        pc.index_in(variants["chrom"], pa.array(qc.AUTOSOMES)).fill_null(-1).to_numpy().astype(np.int8) + 1
    )
    counts = calls.tally(np.ones(calls.n_samples, bool))
    call_rate = counts.called / calls.n_samples
    well_called = (autosome > 0) & (call_rate >= qc.MIN_VARIANT_CALL_RATE)
    n_judged = int(well_called.sum())
    missing = calls.missing_by_sample(np.flatnonzero(well_called & (call_rate < 1)))
    sample_call_rate = (n_judged - missing) / n_judged if n_judged else np.full(calls.n_samples, np.nan)
    sample_qc = qc.first_failure(qc.sample_failures(sample_call_rate, n_judged))
    passing = np.asarray(sample_qc == qc.PASS)
    if not passing.any():
        raise InputError(
            f"All {calls.n_samples:,} genotyped people have a call rate below {qc.MIN_SAMPLE_CALL_RATE:.0%} "
            f"(the best is {sample_call_rate.max():.1%}). If uncertain imputed calls were set to missing, "
            "import the dosages instead; otherwise drop the worst variants first (plink2 --geno 0.01)."
        )
    if not passing.all():
        counts = calls.tally(passing)
    stated_r2 = variants["imputation_r2"].to_numpy()
    r2 = np.where(np.isnan(stated_r2), counts.dosage_r2, stated_r2)
    failures = qc.variant_failures(
        autosomal=autosome > 0, call_rate=call_rate, imputation_r2=r2, minor_frequency=counts.minor_frequency
    )
    notes = _sample_notes(passing, n_judged)
    return CallChecks(autosome, call_rate, counts, r2, failures, sample_call_rate, sample_qc, notes)


def check_equilibrium(
    calls: StagedCalls, checks: CallChecks, main_cluster: qc.Mask, exempt: list[int]
) -> tuple[qc.Values, pd.Categorical]:
    """Each variant's Hardy-Weinberg p-value within the main cluster, and its final label."""
    tested = main_cluster & checks.passing_samples
    counts = checks.tally if np.array_equal(tested, checks.passing_samples) else calls.tally(tested)
    hwe_p = hardy_weinberg_p(counts.hom_ref, counts.het, counts.hom_alt)
    hwe_p[checks.autosome == 0] = np.nan
    labels = qc.first_failure(checks.failures | qc.equilibrium_failures(hwe_p))
    labels[exempt] = qc.PASS
    return hwe_p, labels


def _sample_notes(passing: qc.Mask, n_judged: int) -> list[str]:
    if n_judged < qc.MIN_VARIANTS_TO_JUDGE_SAMPLES:
        return [
            f"Sample call rates were not judged: that takes {qc.MIN_VARIANTS_TO_JUDGE_SAMPLES} well-called "
            f"autosomal variants, and there are {n_judged}."
        ]
    if passing.all():
        return []
    return [
        f"The genotypes of {np.count_nonzero(~passing):,} of {len(passing):,} people are not used, for a "
        f"call rate below {qc.MIN_SAMPLE_CALL_RATE:.0%}."
    ]
