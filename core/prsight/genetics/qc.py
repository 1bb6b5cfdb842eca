"""The quality filters. Nothing is removed: each variant and sample is labelled with the first it fails."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MIN_VARIANT_CALL_RATE = 0.95
MIN_SAMPLE_CALL_RATE = 0.98
MIN_VARIANTS_TO_JUDGE_SAMPLES = 500
MIN_IMPUTATION_R2 = 0.8
MIN_HWE_P = 1e-6

PASS = "pass"
AUTOSOMES = tuple(str(number) for number in range(1, 23))

Mask = NDArray[np.bool_]
Values = NDArray[np.float64]


def variant_failures(
    *, autosomal: Mask, call_rate: Values, imputation_r2: Values, minor_frequency: Values
) -> dict[str, Mask]:
    """The filters that come before PCs and kinship, in order. An unknown r² passes."""
    return {
        "not autosomal": ~autosomal,
        "call rate": call_rate < MIN_VARIANT_CALL_RATE,
        "imputation quality": imputation_r2 < MIN_IMPUTATION_R2,
        "monomorphic": ~(minor_frequency > 0),
    }


def equilibrium_failures(hwe_p: Values) -> dict[str, Mask]:
    """Comes last: in a mixed cohort it removes the very variants that tell ancestries apart."""
    return {"Hardy-Weinberg": hwe_p < MIN_HWE_P}


def sample_failures(call_rate: Values, n_variants: int) -> dict[str, Mask]:
    return {"call rate": (call_rate < MIN_SAMPLE_CALL_RATE) & (n_variants >= MIN_VARIANTS_TO_JUDGE_SAMPLES)}


def first_failure(failures: Mapping[str, Mask]) -> pd.Categorical:
    """Labels whose categories are the filters, in order, and then "pass"."""
    codes = np.select(list(failures.values()), np.arange(len(failures), dtype=np.int8), len(failures))
    return pd.Categorical.from_codes(codes, [*failures, PASS])


def label_counts(labels: pd.Categorical) -> dict[str, int]:
    return {str(label): int(count) for label, count in labels.value_counts().items()}
