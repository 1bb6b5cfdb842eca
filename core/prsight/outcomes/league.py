"""What each score adds to the covariates, out of fold and in the same people, and how far it is behind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import comb, pi, sqrt

import numpy as np
from scipy.special import ndtri

from prsight.estimates import Estimate
from prsight.folds import Folds
from prsight.outcomes.additions import Additions
from prsight.outcomes.concordance import Statistic
from prsight.outcomes.effects import Flags, Floats, Indices

Fit = Callable[[Flags], Additions]  # on some of the people
Judge = Callable[[Floats], Statistic]  # of everyone's predictions


@dataclass(frozen=True)
class OutOfFold:
    """Linear predictors from other families: without a score, a row with each, and with the fold's pick."""

    without: Floats
    with_each: Floats
    with_picked: Floats


@dataclass(frozen=True)
class Standing:
    value: float
    gain: Estimate
    behind_best: Estimate


def out_of_fold(fit: Fit, columns: Floats, forms: Floats, owners: Indices, folds: Folds) -> OutOfFold:
    """`forms` are rows of values, each of the score in `owners`. Each fold picks the form that fits best."""
    scores = [np.flatnonzero(owners == owner) for owner in range(owners.max() + 1)]
    without, picked = np.zeros((2, len(columns)))
    with_each = np.zeros((len(scores), len(columns)))
    for fitted, held_out in folds:
        additions = fit(fitted)
        strengths = additions.strengths()
        without[held_out], predicted = additions.predictions(columns[held_out], forms[:, held_out])
        with_each[:, held_out] = predicted[[own[strengths[own].argmax()] for own in scores]]
        picked[held_out] = predicted[strengths.argmax()]
    return OutOfFold(without, with_each, picked)


def standings(
    base: Statistic, judged: Sequence[Statistic], p_values: Floats, families: Indices
) -> list[Standing]:
    """`p_values` are corrected for every score tried, and a gain's interval reaches 0 unless p < 0.05.

    The best was picked for being ahead, so the intervals against it hold for every pair at once.
    """
    best = max(judged, key=lambda each: each.value)
    rows = []
    for each, p in zip(judged, p_values, strict=True):
        gain = each.minus(base).estimate(families)
        gain = replace(gain, low=gain.low if p < 0.05 else min(gain.low, 0.0), p=float(p))
        rows.append(
            Standing(each.value, gain, best.minus(each).estimate(families, max(comb(len(judged), 2), 1)))
        )
    return rows


def explained_share(values: Floats, predicted: Floats) -> Statistic:
    total, missed = (values - values.mean()) ** 2, (values - predicted) ** 2
    unexplained = float(missed.sum() / total.sum())
    return Statistic(1 - unexplained, (unexplained * total - missed) / total.sum())


def on_liability_scale(r2: float, prevalence: float, share_of_cases: float) -> float:
    """An R² of the 0/1 outcome, by equation 15 of Lee et al. 2012, Genetic Epidemiology 36:214."""
    threshold = -float(ndtri(prevalence))
    density = np.exp(-(threshold**2) / 2) / sqrt(2 * pi)
    scale = (prevalence * (1 - prevalence) / density) ** 2 / (share_of_cases * (1 - share_of_cases))
    shift = density / prevalence * (share_of_cases - prevalence) / (1 - prevalence)
    return float(r2 * scale / (1 + r2 * scale * shift * (shift - threshold)))
