"""Intervals and curves that follow from counts, worked out again from the rounded counts."""

import math

import numpy as np
import pandas as pd

from prsight.counts import Counts
from prsight.estimates import Z_95, Estimate
from prsight.outcomes.accuracy import Accuracy, wilson
from prsight.outcomes.effects import Indices
from prsight.outcomes.kaplan_meier import Curve

# So coarse that a design effect cannot tell neighbouring counts apart. It moves a width by under 5%.
_DESIGN_EFFECT_STEP = 2**0.25


def proportion(counts: Counts, share: Estimate, people: int, cases: int, shown_size: int) -> Estimate:
    """A share or a risk among `people`, whose number is shown as `shown_size`. NaN by a small count."""
    if counts.is_small(cases, people - cases) or math.isnan(share.value):
        return Estimate()
    if not counts.are_rounded:
        return share
    size = counts.rounded(shown_size)
    part = counts.rounded(max(share.value * people, counts.min_cell)) if cases else 0
    return _with_interval(min(part / size, 1), size, _design_effect(share, people))


def proportions(counts: Counts, groups: pd.DataFrame) -> pd.DataFrame:
    """Equal groups with observed, low, high, n and events, without those that have a small count."""
    sizes = counts.evened(groups["n"])
    shares = [
        proportion(counts, Estimate(row.observed, row.low, row.high), row.n, row.events, size).with_interval
        for row, size in zip(groups.itertuples(), sizes, strict=True)
    ]
    shown = groups.assign(n=list(map(counts.rounded, sizes)), events=groups["events"].map(counts.rounded))
    shown[["observed", "low", "high"]] = shares
    return shown.dropna(subset="observed")


def accuracy(counts: Counts, flag: Accuracy) -> Accuracy:
    """Of a flag with no small cell. Its totals are rounded as such, so that every flag has the same."""
    if not counts.are_rounded:
        return flag
    found, positives, false_alarms, negatives = (
        int(counts.rounded(count))
        for count in (flag.true_positives, flag.positives, flag.false_positives, flag.negatives)
    )
    effects = map(_coarse, (flag.design_effect_of_positives, flag.design_effect_of_negatives))
    return Accuracy(found, positives - found, false_alarms, negatives - false_alarms, *effects)


def correlation_limit(counts: Counts, r: float, limit: float, people: int, lost: int = 3) -> float:
    """Fisher's interval reaches z / √(people − lost) to each side, from which the count can be read."""
    if not counts.are_rounded or max(abs(r), abs(limit)) >= 1:
        return limit
    stretch = math.sqrt((people - lost) / max(counts.rounded(people) - lost, 1))
    return math.tanh(math.atanh(r) + stretch * (math.atanh(limit) - math.atanh(r)))


def survival_curve(counts: Counts, curve: Curve, events: Indices, at_risk: Indices, people: int) -> Curve:
    """The curve of a rounded life table. `events` (so far) and `at_risk` are at each of the curve's times.

    A step on one diagnosis would give the number at risk, so it steps only as the rounded total grows.
    """
    if not counts.are_rounded:
        return curve
    shown, rows = Estimate(1.0, 1.0, 1.0), []
    survival_before, events_before = 1.0, 0
    for survival, low, high, total in zip(curve.survival, curve.low, curve.high, events, strict=True):
        diagnosed = counts.rounded(total) - counts.rounded(events_before)
        if survival == 0:
            shown = Estimate(0.0)
        elif diagnosed and survival < survival_before:
            # How many must have stayed free, for that many diagnoses to make this fall.
            free = (total - events_before) * survival / (survival_before - survival)
            free = counts.rounded(max(free, counts.min_cell))
            effect = _design_effect(Estimate(survival, low, high), people)
            shown = _with_interval(shown.value * free / (free + diagnosed), counts.rounded(people), effect)
            survival_before, events_before = survival, total
        rows.append(shown.with_interval)
    survival, low, high = np.reshape(rows, (-1, 3)).T
    # Where few are at risk, the band must cover the diagnoses that rounding may have moved.
    reach = survival * counts.min_cell / [counts.rounded(present) for present in at_risk]
    low, high = np.minimum(low, survival - reach), np.maximum(high, np.minimum(survival + reach, 1))
    return Curve(curve.times, survival, low, high)


def _design_effect(share: Estimate, people: int) -> float:
    """How far relatives, weights and dropout widened the interval: Wilson's equation, solved for the size."""
    sizes = [
        Z_95**2 * limit * (1 - limit) / (limit - share.value) ** 2
        for limit in (share.low, share.high)
        if 0 < limit < 1 and abs(limit - share.value) > 1e-9
    ]
    return _coarse(people / math.prod(sizes) ** (1 / len(sizes))) if sizes else math.inf


def _coarse(design_effect: float) -> float:
    return float(_DESIGN_EFFECT_STEP ** round(math.log(design_effect, _DESIGN_EFFECT_STEP)))


def _with_interval(share: float, people: float, design_effect: float) -> Estimate:
    if math.isinf(design_effect):
        return Estimate(share, 0.0, 1.0)
    interval = wilson(share * people / design_effect, people / design_effect)
    return Estimate(share, min(interval.low, share), max(interval.high, share))
