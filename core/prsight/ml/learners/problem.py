"""What every learner is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats


@dataclass(frozen=True)
class Problem:
    """Learn `y` from `x`, then predict for `new`."""

    x: Floats
    y: Floats
    new: Floats
    binary: bool
    seed: int


Learner = Callable[[Problem, Sequence[Setting]], Floats]


def standardised(x: Floats, y: Floats, new: Floats, binary: bool, seed: int) -> Problem:
    """Means and SDs come from the training rows; a column constant there is dropped."""
    varies = np.ptp(x, axis=0) > 0
    x, new = x[:, varies], new[:, varies]
    mean, sd = x.mean(axis=0), x.std(axis=0)
    return Problem((x - mean) / sd, y, (new - mean) / sd, binary, seed)


def sharing_fits(learner: Learner, *staged: str) -> Learner:
    """Call the learner once for each group of grid points that differ only in the `staged` settings."""

    def predict(problem: Problem, settings: Sequence[Setting]) -> Floats:
        groups: dict[str, list[int]] = {}
        for position, setting in enumerate(settings):
            rest = {key: value for key, value in setting.items() if key not in staged}
            groups.setdefault(repr(rest), []).append(position)
        predictions = np.empty((len(settings), len(problem.new)))
        for positions in groups.values():
            predictions[positions] = learner(problem, [settings[position] for position in positions])
        return predictions

    return predict
