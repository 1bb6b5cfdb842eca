"""Sensitivity, specificity and predictive values of a yes-or-no flag."""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from scipy.special import expit, logit

from prsight.estimates import Z_95, Estimate
from prsight.folds import Folds
from prsight.outcomes.effects import Flags, Floats
from prsight.outcomes.logistic import fit_logistic


@dataclass(frozen=True)
class Accuracy:
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def of(cls, flagged: Flags, positive: Flags) -> "Accuracy":
        cells = (flagged & positive, ~flagged & positive, flagged & ~positive, ~flagged & ~positive)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def negatives(self) -> int:
        return self.true_negatives + self.false_positives

    @property
    def sensitivity(self) -> Estimate:
        return _wilson(self.true_positives, self.positives)

    @property
    def specificity(self) -> Estimate:
        return _wilson(self.true_negatives, self.negatives)

    def positive_predictive_value(self, prevalence: float) -> Estimate:
        return _posterior(
            prevalence, self.true_positives, self.positives, self.false_positives, self.negatives
        )

    def negative_predictive_value(self, prevalence: float) -> Estimate:
        return _posterior(
            1 - prevalence, self.true_negatives, self.negatives, self.false_negatives, self.positives
        )


def _wilson(hits: int, total: int) -> Estimate:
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
