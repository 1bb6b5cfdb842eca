"""Cross-fitting: each person is predicted by a model that saw neither them nor their relatives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.errors import NotEstimable
from prsight.outcomes.effects import Flags, Indices

FOLDS = 5


@dataclass(frozen=True)
class Folds:
    families: Indices
    fold: Indices

    @classmethod
    def of(cls, family: pd.Series) -> "Folds":
        """Deal families in the order of a hash of their names, which no row order or outcome changes."""
        hashes = pd.util.hash_array(family.to_numpy(dtype=object), categorize=False)
        distinct, families = np.unique(hashes, return_inverse=True)
        if len(distinct) < FOLDS:
            raise NotEstimable(f"Testing a model on other families than its own needs at least {FOLDS}.")
        return cls(families, families % FOLDS)

    def __iter__(self) -> Iterator[tuple[Flags, Flags]]:
        """Who each model is fitted on, and who it predicts."""
        for fold in range(FOLDS):
            yield self.fold != fold, self.fold == fold
