"""Random forests and AdaBoost.R2, as scikit-learn defines them, on the binned tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats, Rows
from prsight.ml.learners.problem import Problem
from prsight.ml.learners.trees import Tree, bin_codes, bin_columns, descend, grow
from prsight.ml.predictors import Predictor

ADABOOST_DEPTH = 3
DRAWS = 1021  # a prime, so that the ring of draws never falls into step with the columns


@dataclass(frozen=True)
class Forest(Predictor):
    """One forest scores every depth and every number of trees."""

    edges: tuple[Floats, ...]
    trees: tuple[Tree, ...]
    depths: Rows
    sizes: Rows

    def predict(self, x: Floats) -> Floats:
        codes, depth = bin_codes(self.edges, x), int(self.depths.max())
        total, predictions = np.zeros((depth + 1, len(x))), np.empty((len(self.sizes), len(x)))
        for size, tree in enumerate(self.trees, start=1):
            total += descend(codes, *tree, depth)
            if size in self.sizes:
                predictions[self.sizes == size] = total[self.depths[self.sizes == size]] / size
        return predictions


@dataclass(frozen=True)
class WeightedTrees(Predictor):
    """One run of AdaBoost scores every number of trees."""

    edges: tuple[Floats, ...]
    trees: tuple[Tree, ...]
    weights: Floats
    sizes: tuple[int, ...]

    def predict(self, x: Floats) -> Floats:
        codes = bin_codes(self.edges, x)
        votes = np.array([descend(codes, *tree, ADABOOST_DEPTH)[-1] for tree in self.trees])
        return np.array([weighted_median(votes[:size], self.weights[:size]) for size in self.sizes])


def random_forest(problem: Problem, settings: Sequence[Setting]) -> Forest:
    binned = bin_columns(problem.x)
    people, width = problem.x.shape
    depths = np.array([setting["max_depth"] for setting in settings])
    sizes = np.array([setting["n_estimators"] for setting in settings])
    depth, leaf = int(depths.max()), settings[0]["min_samples_leaf"]
    tries = max(1, int(settings[0]["max_features"] * width))
    rng = np.random.default_rng(problem.seed)
    trees = []
    for _ in range(sizes.max()):
        copies = np.bincount(rng.integers(people, size=people), minlength=people).astype(float)
        trees.append(grow(binned.x, binned.bins, problem.y, copies, depth, leaf, tries, rng.random(DRAWS)))
    return Forest(binned.edges, tuple(trees), depths, sizes)


def adaboost(problem: Problem, settings: Sequence[Setting]) -> WeightedTrees:
    """Drucker's AdaBoost.R2 with linear loss."""
    binned = bin_columns(problem.x)
    people, width = problem.x.shape
    rate, sizes = settings[0]["learning_rate"], tuple(setting["n_estimators"] for setting in settings)
    rng = np.random.default_rng(problem.seed)
    chances = np.full(people, 1 / people)
    trees: list[Tree] = []
    weights: list[float] = []
    for _ in range(max(sizes)):
        copies = rng.multinomial(people, chances).astype(float)
        tree = grow(
            binned.x, binned.bins, problem.y, copies, ADABOOST_DEPTH, 1, width, np.asarray(rng.random(width))
        )
        errors = np.abs(descend(binned.x, *tree, ADABOOST_DEPTH)[-1] - problem.y)
        errors /= errors.max() or 1.0
        loss = chances @ errors
        if loss >= 0.5 and trees:
            break
        trees.append(tree)
        if not 0 < loss < 0.5:
            weights.append(1.0)
            break
        weights.append(rate * np.log((1 - loss) / loss))
        chances *= np.exp(-weights[-1] * (1 - errors))
        chances /= chances.sum()
    return WeightedTrees(binned.edges, tuple(trees), np.array(weights), sizes)


def weighted_median(votes: Floats, weights: Floats) -> Floats:
    """For each person (a column), the vote at which half of the trees' weight is reached."""
    order = np.argsort(votes, axis=0)
    running = np.cumsum(weights[order], axis=0)
    middle = np.argmax(running >= running[-1] / 2, axis=0)
    people = np.arange(votes.shape[1])
    return np.asarray(votes[order[middle, people], people])
