"""Cross-validation folds, for every method: relatives always share one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prsight.errors import NotEstimable

FOLDS = 5


def deal_folds(
    families: ArrayLike, rng: np.random.Generator, count: int = FOLDS, cases: ArrayLike | None = None
) -> NDArray[np.intp]:
    """Each person's fold. Families are dealt like cards, so that sizes and the `cases` come out even."""
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    case_counts = np.zeros(len(sizes)) if cases is None else np.bincount(family, cases)
    order = np.lexsort((rng.random(len(sizes)), sizes, case_counts))
    fold_of_family = np.empty(len(sizes), dtype=np.intp)
    fold_of_family[order] = (np.arange(len(sizes)) + rng.integers(count)) % count
    return fold_of_family[family]


@dataclass(frozen=True)
class Folds:
    """For cross-fitting: each person is predicted by a model that saw neither them nor their relatives."""

    families: NDArray[np.intp]
    fold: NDArray[np.intp]

    @classmethod
    def of(cls, families: NDArray[np.intp]) -> "Folds":
        """No outcome has a say in them."""
        if len(np.unique(families)) < FOLDS:
            raise NotEstimable(f"Testing a model on other families than its own needs at least {FOLDS}.")
        return cls(families, deal_folds(families, np.random.default_rng(0)))

    def __iter__(self) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
        """Who each model is fitted on, and who it predicts."""
        for fold in range(FOLDS):
            yield self.fold != fold, self.fold == fold
