"""Intervals and tests over repeated splits, and the verdict drawn from them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from prsight.estimates import Estimate
from prsight.ml.cohort import Floats

BETTER = "better"
NO_GAIN = "no detectable gain"
TOO_FEW = "too few people to tell"
WORTHWHILE_GAIN = 0.01


def mean_over_splits(values: Floats, overlap: float) -> Estimate:
    """Nadeau and Bengio's variance, s²(1/J + n_test/n_train). `overlap` is that ratio; 0 is the plain t."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else np.nan, np.nan, np.nan, np.nan)
    variance = values.var(ddof=1) * (1 / len(values) + overlap)
    return _student(values.mean(), variance, len(values) - 1)


def independent_difference(first: Floats, second: Floats) -> Estimate:
    """The paper's test. It takes splits of the same people for independent samples, so it finds too much."""
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if min(len(first), len(second)) < 2:
        difference = first.mean() - second.mean() if len(first) and len(second) else np.nan
        return Estimate(float(difference), np.nan, np.nan, np.nan)
    freedom = len(first) + len(second) - 2
    pooled = (len(first) * first.var() + len(second) * second.var()) / freedom
    return _student(first.mean() - second.mean(), pooled * (1 / len(first) + 1 / len(second)), freedom)


def _student(mean: float, variance: float, freedom: int) -> Estimate:
    error = np.sqrt(variance)
    margin = stdtrit(freedom, 0.975) * error
    p = 2 * stdtr(freedom, -abs(mean) / error) if error > 0 else float(mean == 0)
    return Estimate(float(mean), float(mean - margin), float(mean + margin), float(p))


def verdict(gains: Sequence[Estimate]) -> str:
    """Better only against every rival; no gain only where an interval rules out a worthwhile one."""
    if all(gain.low > 0 for gain in gains):
        return BETTER
    if any(gain.low <= 0 and gain.high < WORTHWHILE_GAIN for gain in gains):
        return NO_GAIN
    return TOO_FEW


def stars(p: float) -> str:
    if np.isnan(p):
        return ""
    return "*" * sum(p <= level for level in (0.05, 0.01, 0.001, 0.0001)) or "ns"
