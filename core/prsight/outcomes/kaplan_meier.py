"""Kaplan-Meier curves by lifelines, their medians, and a log-rank test that honours delayed entry."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.outcomes.effects import Floats, Indices
from prsight.outcomes.follow_up import FollowUp, RiskSets

# With fewer, one early event would pull down the whole of a curve.
MIN_AT_RISK = 20
_HALF_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Curve:
    """A step function with its 95% log-log band, from its start to the end of follow-up."""

    times: Floats
    survival: Floats
    low: Floats
    high: Floats

    @property
    def median(self) -> Estimate:
        """NaN where the curve, or that side of its band, never falls to one half."""
        return Estimate(*(_halfway(self.times, steps) for steps in (self.survival, self.low, self.high)))

    def on(self, grid: Floats) -> "Curve":
        """The curve's values at the points of `grid` that it covers."""
        times = grid[(grid >= self.times[0]) & (grid <= self.times[-1])]
        rows = np.searchsorted(self.times, times, side="right") - 1
        return Curve(times, self.survival[rows], self.low[rows], self.high[rows])


def _halfway(times: Floats, steps: Floats) -> float:
    """R's median: the middle of the stretch where the curve is exactly one half, if there is one."""
    reached = np.flatnonzero(steps < 0.5 + _HALF_TOLERANCE)
    below = np.flatnonzero(steps < 0.5 - _HALF_TOLERANCE)
    if len(reached) == 0:
        return np.nan
    return float(times[reached[0]] + times[below[0] if len(below) else reached[0]]) / 2


def common_start(groups: Sequence[FollowUp]) -> float:
    """The first time after which every group has enough people at risk."""
    candidates = np.unique(np.concatenate([group.entry for group in groups]))
    enough = np.all([group.present_after(candidates) >= MIN_AT_RISK for group in groups], axis=0)
    if not enough.any():
        raise NotEstimable(
            f"At no time are {MIN_AT_RISK} people at risk in each group, too few to draw their curves."
        )
    return float(candidates[enough.argmax()])


def kaplan_meier(follow_up: FollowUp) -> Curve:
    """The curve ends where nobody is left at risk, since nothing is known of the gap that follows."""
    from lifelines import KaplanMeierFitter

    exits = np.unique(follow_up.exit)
    followed = follow_up.until(exits[np.argmax(follow_up.present_after(exits) == 0)])
    span = [followed.entry.min(), followed.exit.max()]
    times = np.unique(np.concatenate([span, followed.exit[followed.event]]))
    fitter = KaplanMeierFitter().fit(followed.exit, followed.event, timeline=times, entry=followed.entry)
    survival = fitter.survival_function_.to_numpy()[:, 0]
    low, high = fitter.confidence_interval_.to_numpy().T
    # As in R, there is no band once the curve is at zero.
    return Curve(times, survival, np.where(survival > 0, low, np.nan), np.where(survival > 0, high, np.nan))


def log_rank_p(follow_up: FollowUp, groups: Indices) -> float:
    """NaN where there is nothing to compare."""
    risk_sets = RiskSets.at(follow_up, follow_up.event)
    members = [groups == group for group in np.unique(groups)]
    at_risk, events = risk_sets.total(), risk_sets.exits(follow_up.event)
    shares = np.array([risk_sets.take(rows).total() for rows in members]) / at_risk
    excess = np.array([follow_up.event[rows].sum() for rows in members]) - shares @ events

    weights = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    variance = np.diag(shares @ weights) - (shares * weights) @ shares.T
    freedom = np.linalg.matrix_rank(variance, tol=1e-8)
    if freedom == 0:
        return np.nan
    return float(chdtrc(freedom, excess @ np.linalg.pinv(variance, 1e-10, hermitian=True) @ excess))
