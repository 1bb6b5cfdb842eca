"""The exact test of Hardy-Weinberg equilibrium (Wigginton, Cutler and Abecasis 2005), as in PLINK."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.genetics.calls import Indices
from prsight.kernels import kernel

_NEGLIGIBLE = 1e-16
# Outcomes exactly as likely as the observed one must count, whatever the rounding.
_TIE = 1 + 1e-9
_BITS = 21


def hardy_weinberg_p(hom_ref: Indices, het: Indices, hom_alt: Indices) -> NDArray[np.float64]:
    """Two-sided p-values from genotype counts; 0 below about 1e-290."""
    rare, common = np.minimum(hom_ref, hom_alt), np.maximum(hom_ref, hom_alt)
    # Millions of variants share far fewer distinct counts.
    which, keys = pd.factorize((rare.astype(np.int64) << _BITS | het) << _BITS | common)
    counts = [((keys >> (_BITS * place)) & ((1 << _BITS) - 1)).astype(float) for place in (2, 1, 0)]
    p_values = np.empty(len(keys))
    _exact_tests(counts[0], counts[1], counts[2], p_values)
    return p_values.take(np.asarray(which, np.intp))


@kernel(error_model="numpy")
def _exact_tests(
    rare_homs: NDArray[np.float64],
    hets: NDArray[np.float64],
    common_homs: NDArray[np.float64],
    p_values: NDArray[np.float64],
) -> None:
    """Walk both ways from the observed counts, with likelihoods relative to theirs."""
    for index in range(len(hets)):
        total = tail = 1.0
        for step in (-1.0, 1.0):
            rare, het, common = rare_homs[index], hets[index], common_homs[index]
            likelihood = 1.0
            while _NEGLIGIBLE < likelihood < 1e290:
                if step < 0:
                    likelihood *= het * (het - 1) / (4 * (rare + 1) * (common + 1))
                else:
                    likelihood *= 4 * rare * common / ((het + 2) * (het + 1))
                rare, het, common = rare - step, het + 2 * step, common - step
                total += likelihood
                if likelihood < _TIE:
                    tail += likelihood
        p_values[index] = tail / total if total < 1e290 else 0.0
