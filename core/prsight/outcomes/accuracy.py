"""Sensitivity, specificity and predictive values of a yes-or-no flag."""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from scipy.special import expit, logit

from prsight.clustering import effective_size
from prsight.estimates import Z_95, Estimate
from prsight.folds import Folds
from prsight.outcomes.effects import Flags, Floats, Indices
from prsight.outcomes.logistic import fit_logistic


@dataclass(frozen=True)
class Accuracy:
    """Counts of people. Intervals divide them by the design effects, which relatives raise above 1."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    design_effect_of_positives: float = 1.0
    design_effect_of_negatives: float = 1.0

    @classmethod
    def of(cls, flagged: Flags, positive: Flags, families: Indices | None = None) -> "Accuracy":
        return cls(
            int((flagged & positive).sum()),
            int((~flagged & positive).sum()),
            int((flagged & ~positive).sum()),
            int((~flagged & ~positive).sum()),
            _design_effect(flagged, positive, families),
            _design_effect(flagged, ~positive, families),
        )

    @property
    def cells(self) -> tuple[int, int, int, int]:
        return self.true_positives, self.false_negatives, self.false_positives, self.true_negatives

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def negatives(self) -> int:
        return self.true_negatives + self.false_positives

    @property
    def sensitivity(self) -> Estimate:
        return wilson(*self._of_positives(self.true_positives))

    @property
    def specificity(self) -> Estimate:
        return wilson(*self._of_negatives(self.true_negatives))

    def positive_predictive_value(self, prevalence: float) -> Estimate:
        return _posterior(
            prevalence, *self._of_positives(self.true_positives), *self._of_negatives(self.false_positives)
        )

    def negative_predictive_value(self, prevalence: float) -> Estimate:
        return _posterior(
            1 - prevalence,
            *self._of_negatives(self.true_negatives),
            *self._of_positives(self.false_negatives),
        )

    def _of_positives(self, count: int) -> tuple[float, float]:
        return count / self.design_effect_of_positives, self.positives / self.design_effect_of_positives

    def _of_negatives(self, count: int) -> tuple[float, float]:
        return count / self.design_effect_of_negatives, self.negatives / self.design_effect_of_negatives


def _design_effect(flagged: Flags, among: Flags, families: Indices | None) -> float:
    if families is None or not among.any():
        return 1.0
    return int(among.sum()) / effective_size(flagged[among], families[among])


def wilson(hits: float, total: float) -> Estimate:
    centre = (hits + Z_95**2 / 2) / (total + Z_95**2)
    margin = Z_95 * sqrt(hits * (total - hits) / total + Z_95**2 / 4) / (total + Z_95**2)
    return Estimate(hits / total, max(0.0, centre - margin), min(1.0, centre + margin))


def _posterior(prior: float, right: float, with_it: float, wrong: float, without_it: float) -> Estimate:
    """Bayes' rule, with the interval of the log likelihood ratio. An empty cell counts as half a person."""
    if right + wrong == 0:
        return Estimate()
    if right == 0 or wrong == 0:
        right, wrong, with_it, without_it = right + 0.5, wrong + 0.5, with_it + 1, without_it + 1
    centre = logit(prior) + log(right / with_it) - log(wrong / without_it)
    margin = Z_95 * sqrt(1 / right - 1 / with_it + 1 / wrong - 1 / without_it)
    return Estimate(float(expit(centre)), float(expit(centre - margin)), float(expit(centre + margin)))


def flag_out_of_fold(columns: Floats, positive: Flags, folds: Folds, share: float) -> Flags:
    """Flag those whom a logistic model of the other folds would place in its top `share`."""
    flagged = np.zeros(len(positive), dtype=bool)
    for fitted, held_out in folds:
        log_odds = fit_logistic(columns[fitted], positive[fitted]).predict(columns)
        flagged[held_out] = log_odds[held_out] > np.quantile(log_odds[fitted], 1 - share)
    return flagged
