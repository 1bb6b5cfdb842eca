"""What every learner is given, and what it means for one to fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from prsight.ml.cohort import Floats
from prsight.ml.predictors import Scaling


class FitFailure(Exception):
    """The message is a short reason, which is stored and shown."""


@dataclass(frozen=True)
class Problem:
    """Learn `y` from `x`, to which `scaling` has been applied."""

    x: Floats
    y: Floats
    binary: bool
    seed: int
    scaling: Scaling


def standardised(x: Floats, y: Floats, binary: bool, seed: int) -> Problem:
    """Means and SDs come from these training rows; a column constant in them is dropped."""
    if binary and min(y.sum(), (1 - y).sum()) < 2:
        raise FitFailure("a class has fewer than two training people")
    if not len(y) or not np.ptp(y):
        raise FitFailure("the outcome does not vary among the training people")
    varies = np.ptp(x, axis=0) > 0
    kept = x[:, varies]
    scaling = Scaling(varies, kept.mean(axis=0), kept.std(axis=0))
    return Problem(scaling.apply(x), y, binary, seed, scaling)


@contextmanager
def library_errors_as_failures() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        # Only the error's kind: its message may quote people's data.
        raise FitFailure(f"it stopped with {type(error).__name__}") from error


def finite(predictions: Floats) -> Floats:
    if not np.isfinite(predictions).all():
        raise FitFailure("its predictions are not finite")
    return predictions
