"""The people who build the scores: their components, covariates and APOE alleles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.endophenotype.components import Components


@dataclass(frozen=True)
class DiscoverySample:
    """Complete people of the training and validation sets, sorted by ID. Every field has these rows."""

    samples: NDArray[np.int64]  # columns in the genotypes
    families: NDArray[np.int64]
    training: NDArray[np.bool_]  # the others are the validation set
    scanned: NDArray[np.bool_]  # in the PCA and the GWAS
    components: Components
    covariates: pd.DataFrame  # but for the PCs
    pcs: pd.DataFrame
    apoe: pd.DataFrame  # copies of ε4 and ε2, as far as they are known
    notes: tuple[str, ...]

    def outcome(self, domain: str) -> NDArray[np.float64]:
        return np.asarray(self.components.values[domain], dtype=np.float64)
