"""Random forests and AdaBoost.R2, as scikit-learn defines them, on the binned tree."""

from collections.abc import Sequence

import numpy as np

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.problem import Problem
from prsight.ml.learners.trees import bin_columns, descend, grow

ADABOOST_DEPTH = 3
DRAWS = 1021  # a prime, so that the ring of draws never falls into step with the columns


def random_forest(problem: Problem, settings: Sequence[Setting]) -> Floats:
    """One forest scores every depth and every number of trees."""
    binned = bin_columns(problem.x, problem.new)
    people, width = problem.x.shape
    depths = np.array([setting["max_depth"] for setting in settings])
    sizes = np.array([setting["n_estimators"] for setting in settings])
    depth, leaf = int(depths.max()), settings[0]["min_samples_leaf"]
    tries = max(1, int(settings[0]["max_features"] * width))
    rng = np.random.default_rng(problem.seed)
    total = np.zeros((depth + 1, len(problem.new)))
    predictions = np.empty((len(settings), len(problem.new)))
    for size in range(1, sizes.max() + 1):
        copies = np.bincount(rng.integers(people, size=people), minlength=people).astype(float)
        tree = grow(binned.x, binned.bins, problem.y, copies, depth, leaf, tries, rng.random(DRAWS))
        total += descend(binned.new, *tree, depth)
        if size in sizes:
            predictions[sizes == size] = total[depths[sizes == size]] / size
    return predictions


def adaboost(problem: Problem, settings: Sequence[Setting]) -> Floats:
    """Drucker's AdaBoost.R2 with linear loss; one run scores every number of trees."""
    binned = bin_columns(problem.x, problem.new)
    people, width = problem.x.shape
    rate = settings[0]["learning_rate"]
    rng = np.random.default_rng(problem.seed)
    chances = np.full(people, 1 / people)
    votes: list[Floats] = []
    tree_weights: list[float] = []
    for _ in range(max(setting["n_estimators"] for setting in settings)):
        copies = rng.multinomial(people, chances).astype(float)
        tree = grow(
            binned.x, binned.bins, problem.y, copies, ADABOOST_DEPTH, 1, width, np.asarray(rng.random(width))
        )
        errors = np.abs(descend(binned.x, *tree, ADABOOST_DEPTH)[-1] - problem.y)
        errors /= errors.max() or 1.0
        loss = chances @ errors
        if loss >= 0.5 and votes:
            break
        votes.append(descend(binned.new, *tree, ADABOOST_DEPTH)[-1])
        if not 0 < loss < 0.5:
            tree_weights.append(1.0)
            break
        tree_weights.append(rate * np.log((1 - loss) / loss))
        chances *= np.exp(-tree_weights[-1] * (1 - errors))
        chances /= chances.sum()
    sizes = [setting["n_estimators"] for setting in settings]
    return np.array(
        [weighted_median(np.array(votes[:size]), np.array(tree_weights[:size])) for size in sizes]
    )


def weighted_median(votes: Floats, tree_weights: Floats) -> Floats:
    """For each person (a column), the vote at which half of the trees' tree_weight is reached."""
    order = np.argsort(votes, axis=0)
    running = np.cumsum(tree_weights[order], axis=0)
    middle = np.argmax(running >= running[-1] / 2, axis=0)
    people = np.arange(votes.shape[1])
    return np.asarray(votes[order[middle, people], people])
