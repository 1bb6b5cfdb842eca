"""What a comparison keeps of a tuned model: its predictions, or why it has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prsight.errors import NotEstimable
from prsight.ml.catalogue import CLASSIFIERS, REGRESSORS, STACK, Setting
from prsight.ml.cohort import Floats
from prsight.ml.datasets import DATASETS


@dataclass(frozen=True)
class Fit:
    dataset: str
    model: str
    setting: Setting
    inner: float  # mean over the inner folds of 1 − SSE/SST, or of AUC
    out_of_fold: Floats  # for the training rows
    predicted: Floats  # for the rows held out
    failure: str = ""

    @classmethod
    def failed(cls, dataset: str, model: str, reason: object) -> Self:
        return cls(dataset, model, {}, np.nan, np.empty(0), np.empty(0), str(reason))


def ranked(fits: Sequence[Fit]) -> list[Fit]:
    """Those that did not fail, best first, as judged on training rows alone."""
    return sorted((fit for fit in fits if not fit.failure), key=lambda fit: -fit.inner)


def best_of(fits: Sequence[Fit]) -> Fit:
    """Raises NotEstimable if they all failed."""
    if fitted := ranked(fits):
        return fitted[0]
    labels = {model: algorithm.label for model, algorithm in (CLASSIFIERS | REGRESSORS).items()}
    reasons = {labels[fit.model]: fit.failure for fit in fits if fit.model != STACK}
    listed = "; ".join(f"{label} failed because {reason}" for label, reason in reasons.items())
    inputs = "the genotypes" if fits[0].dataset in DATASETS else "the control data set"
    raise NotEstimable(f"No model could be fitted to {inputs}: {listed}.")
