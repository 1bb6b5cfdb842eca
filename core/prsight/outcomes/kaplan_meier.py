"""Kaplan-Meier curves by lifelines, their medians, and a log-rank test that honours delayed entry."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from prsight.clustering import Families
from prsight.errors import NotEstimable
from prsight.estimates import Z_95, Estimate
from prsight.outcomes.curve_errors import log_survival_errors
from prsight.outcomes.effects import Floats, Indices
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.group_comparison import GroupComparison

# With fewer, one early event would pull down the whole of a curve.
MIN_AT_RISK = 20
_HALF_TOLERANCE = 1e-8
_TOTAL_WEIGHT = 2.0**50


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
    groups = [group.counted() for group in groups]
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

    follow_up = follow_up.counted()
    if len(follow_up) == 0:
        raise NotEstimable("Nobody in this selection can be compared, so there is no curve to draw.")
    exits = np.unique(follow_up.exit)
    followed = follow_up.until(exits[np.argmax(follow_up.present_after(exits) == 0)])
    span = [followed.entry.min(), followed.exit.max()]
    times = np.unique(np.concatenate([span, followed.exit[followed.event]]))
    weights = _whole_weights(followed)
    fitter = KaplanMeierFitter().fit(
        followed.exit, followed.event, timeline=times, entry=followed.entry, weights=weights
    )
    survival = fitter.survival_function_.to_numpy()[:, 0]
    if weights is None and Families.of(followed.families) is None:
        low, high = fitter.confidence_interval_.to_numpy().T
    else:
        errors = log_survival_errors(followed, np.ones(len(followed)) if weights is None else weights, times)
        low, high = _log_log_band(survival, errors)
    # As in R, there is no band once the curve is at zero.
    return Curve(times, survival, np.where(survival > 0, low, np.nan), np.where(survival > 0, high, np.nan))


def _whole_weights(follow_up: FollowUp) -> Floats | None:
    """None if all are equal. Whole numbers sum exactly; with fractions lifelines can miss a fall to zero."""
    weights = follow_up.weights
    if weights is None or np.ptp(weights) == 0:
        return None
    return np.asarray(np.ceil(weights * (_TOTAL_WEIGHT / weights.sum())))


def _log_log_band(survival: Floats, log_errors: Floats) -> tuple[Floats, Floats]:
    with np.errstate(all="ignore"):
        power = np.exp(np.where(survival < 1, -Z_95 * log_errors / np.log(survival), 0))
        return survival**power, survival ** (1 / power)


def log_rank_p(follow_up: FollowUp, groups: Indices, strata: Indices | None = None) -> float:
    """People are compared only within their stratum. NaN where there is nothing to compare."""
    members = groups == np.unique(groups)[:, None]
    families = Families.of(follow_up.families)
    excess, variance = np.zeros(len(members)), np.zeros((len(members), len(members)))
    influence = np.zeros(members.shape)
    strata = np.zeros(len(groups), np.intp) if strata is None else strata
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        comparison = GroupComparison(follow_up.take(rows), members[:, rows])
        excess += comparison.excess()
        variance += comparison.variance()
        if families:
            influence[:, rows] = comparison.influence()

    sizes, directions = np.linalg.eigh(variance)
    contrasts = (directions[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8])).T
    scores = contrasts @ excess
    if len(scores) == 0:
        return np.nan
    if families:
        return families.score_p(scores, contrasts @ influence, np.eye(len(scores)))
    return float(chdtrc(len(scores), scores @ scores))
