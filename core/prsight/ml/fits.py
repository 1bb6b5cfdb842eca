"""What is kept of a tuned model: its predictions, never the model."""

from dataclasses import dataclass

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats


@dataclass(frozen=True)
class Fit:
    dataset: str
    model: str
    setting: Setting
    inner: float  # mean over the inner folds of 1 − SSE/SST, or of AUC
    out_of_fold: Floats  # for the training rows
    predicted: Floats  # for the rows held out


def best_of(fits: list[Fit]) -> Fit:
    """Chosen on training rows alone."""
    return max(fits, key=lambda fit: fit.inner)
