"""What a scan of this size can find, before it is run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

GENOME_WIDE = 5e-8
POWER = 0.8


def scan_outlook(
    n_people: int, n_covariates: int, n_variants: int, thresholds: Sequence[float]
) -> pd.DataFrame:
    """For each threshold: the share of variance a variant must explain for 80% power, and the chance hits.

    Chance hits are per component and before clumping; their expected number does not depend on LD.
    """
    p = np.asarray(thresholds, dtype=float)
    degrees_of_freedom = n_people - n_covariates - 2
    critical = -special.stdtrit(degrees_of_freedom, p / 2)
    # The normal approximation to the non-central t distribution.
    shift = np.maximum(
        critical + special.ndtri(POWER) * np.sqrt(1 + critical**2 / (2 * degrees_of_freedom)), 0
    )
    detectable = shift**2 / (shift**2 + degrees_of_freedom)
    return pd.DataFrame({"threshold": p, "detectable_r2": detectable, "false_hits": n_variants * p})
