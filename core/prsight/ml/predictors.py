"""Fitted models that are only arrays and need no learner's library. The others are beside their learners."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prsight.ml.cohort import Floats, Mask, Rows


class Predictor(ABC):
    """What a learner returns. One fit may serve several grid points."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """Grid points x people."""

    @property
    def holds_people(self) -> bool:
        return False


@dataclass(frozen=True)
class Scaling:
    varies: Mask  # the other columns are dropped
    mean: Floats
    sd: Floats

    def apply(self, x: Floats) -> Floats:
        return (x[:, self.varies] - self.mean) / self.sd


@dataclass(frozen=True)
class Standardised(Predictor):
    scaling: Scaling
    inner: Predictor

    def predict(self, x: Floats) -> Floats:
        return self.inner.predict(self.scaling.apply(x))

    @property
    def holds_people(self) -> bool:
        return self.inner.holds_people


@dataclass(frozen=True)
class Blend(Predictor):
    """A model of other models' predictions: the stack, and Platt's scaling."""

    members: tuple[Predictor, ...]
    combiner: Predictor

    def predict(self, x: Floats) -> Floats:
        return self.combiner.predict(np.vstack([member.predict(x) for member in self.members]).T)

    @property
    def holds_people(self) -> bool:
        return any(member.holds_people for member in self.members)


@dataclass(frozen=True)
class Linear(Predictor):
    slopes: Floats  # columns x grid points
    intercept: float
    logistic: bool = False

    def predict(self, x: Floats) -> Floats:
        values = (x @ self.slopes + self.intercept).T
        return np.asarray(expit(values) if self.logistic else values)


@dataclass(frozen=True)
class Gaussians(Predictor):
    """Bayes' rule with a normal distribution for each class. Every field has the non-cases' first."""

    priors: Floats
    means: Floats
    axes: Floats  # each covariance's eigenvectors
    variances: Floats  # along those axes

    def predict(self, x: Floats) -> Floats:
        others, cases = (
            np.log(prior) - (((x - mean) @ axes) ** 2 / variances + np.log(variances)).sum(axis=1) / 2
            for prior, mean, axes, variances in zip(
                self.priors, self.means, self.axes, self.variances, strict=True
            )
        )
        return np.atleast_2d(expit(cases - others))


@dataclass(frozen=True)
class Network(Predictor):
    """One hidden layer of rectified units."""

    weights: Floats
    biases: Floats
    output: Linear

    def predict(self, x: Floats) -> Floats:
        return self.output.predict(np.maximum(x @ self.weights + self.biases, 0))


@dataclass(frozen=True)
class DecisionTree(Predictor):
    """One entry a node. A leaf's children are -1."""

    left: Rows
    right: Rows
    columns: Rows
    thresholds: Floats
    shares: Floats

    def predict(self, x: Floats) -> Floats:
        x = x.astype(np.float32)  # as scikit-learn does, which decides a value that lies on a threshold
        nodes = np.zeros(len(x), np.intp)
        while len(people := np.flatnonzero(self.left[nodes] >= 0)):
            at = nodes[people]
            below = x[people, self.columns[at]] <= self.thresholds[at]
            nodes[people] = np.where(below, self.left[at], self.right[at])
        return self.shares[None, nodes]
