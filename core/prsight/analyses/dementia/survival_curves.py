"""Kaplan-Meier curves by third of a score, and the median age free of dementia for every score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.dementia.cohort import follow_up_of, followed, require_follow_up
from prsight.analyses.evaluation import evaluate
from prsight.analyses.ratios import usable_scores
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.labels import about
from prsight.outcomes.effects import MIN_EVENTS, Floats, Indices, require_events, require_variation
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.kaplan_meier import MIN_AT_RISK, Curve, common_start, kaplan_meier, log_rank_p
from prsight.protocols import protocol_named
from prsight.study.results import cached
from prsight.study.store import Study

_MAX_STEPS = 400
_TICK_STEPS = (0.25, 0.5, 1, 2, 5, 10, 20)


@dataclass(frozen=True)
class GroupCurve:
    group: int
    n: int
    events: int
    median: Estimate
    curve: Curve
    at_risk: Indices  # at each tick
    yearly: Curve  # at whole years only, for sharing
    yearly_at_risk: Indices


@dataclass(frozen=True)
class SurvivalCurves:
    """All curves are conditional on being free of dementia at `start`."""

    score: str
    start: float
    ticks: Floats
    groups: tuple[GroupCurve, ...]
    everyone: Estimate
    log_rank_p: float
    has_deaths: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class MedianAges:
    """`table` has score, group, median, low, high, n, events, start and log_rank_p."""

    table: pd.DataFrame
    problems: dict[str, str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Thirds:
    """The thirds that are large enough to draw, from the time at which they all are."""

    start: float
    follow_up: FollowUp
    group: Indices

    @classmethod
    def of(cls, follow_up: FollowUp, score: Floats, group: Indices) -> "_Thirds":
        require_variation(score)
        sizes = np.bincount(group)
        large = np.flatnonzero(sizes >= MIN_AT_RISK)
        if len(large) < 2:
            raise NotEstimable(f"Fewer than two thirds of the score hold {MIN_AT_RISK} people each.")
        start = common_start([follow_up.take(group == index) for index in large])
        keep = np.isin(group, large) & (follow_up.exit > start)
        thirds = cls(start, follow_up.take(keep).since(start), group[keep])
        require_events(thirds.follow_up.events)
        return thirds

    def parts(self) -> dict[int, FollowUp]:
        return {int(index): self.follow_up.take(self.group == index) for index in np.unique(self.group)}


@cached(version=1)
def survival_curves(study: Study, selection: Selection, time_scale: str = "age") -> SurvivalCurves:
    require_follow_up(study)
    name, protocol = selected_score(study, selection), protocol_named(selection.protocol)
    evaluation = followed(evaluate(study, selection, [name]), protocol, time_scale)
    follow_up = follow_up_of(evaluation.people, protocol, time_scale)
    thirds = _Thirds.of(follow_up, evaluation.values[name].to_numpy(), evaluation.groups[name].to_numpy())

    # Followed from birth, the curves would be flat for most of their length.
    from_birth = time_scale == "age" and not protocol.delayed_entry
    shown_from = 5 * (thirds.follow_up.exit.min() // 5) if from_birth else thirds.start
    ticks = _ticks(shown_from, thirds.follow_up.exit.max())
    notes = evaluation.notes
    if unseen := len(follow_up) - len(thirds.follow_up):
        reason = f"who left before the curves start or whose third holds under {MIN_AT_RISK} people"
        notes = (*notes, f"Left out: {about(unseen)} {reason}.")
    return SurvivalCurves(
        score=name,
        start=thirds.start,
        ticks=ticks,
        groups=tuple(_group_curve(index, part, ticks) for index, part in thirds.parts().items()),
        everyone=kaplan_meier(thirds.follow_up).median,
        log_rank_p=log_rank_p(thirds.follow_up, thirds.group),
        has_deaths=bool(evaluation.people["death_age"].notna().any()),
        notes=notes,
    )


@cached(version=1)
def median_ages(study: Study, selection: Selection, names: tuple[str, ...]) -> MedianAges:
    require_follow_up(study)
    protocol = protocol_named(selection.protocol)
    usable, problems = usable_scores(study, selection, names)
    evaluation = followed(evaluate(study, selection, usable), protocol, "age")
    follow_up = follow_up_of(evaluation.people, protocol, "age")
    rows = []
    for name in usable:
        try:
            thirds = _Thirds.of(
                follow_up, evaluation.values[name].to_numpy(), evaluation.groups[name].to_numpy()
            )
        except NotEstimable as error:
            problems[name] = str(error)
            continue
        p = log_rank_p(thirds.follow_up, thirds.group)
        for index, part in thirds.parts().items():
            median = _median(kaplan_meier(part), part)
            rows.append((name, index, *median.with_interval, len(part), part.events, thirds.start, p))
    if not rows:
        raise NotEstimable(problems[usable[0]])
    columns = ["score", "group", "median", "low", "high", "n", "events", "start", "log_rank_p"]
    return MedianAges(pd.DataFrame(rows, columns=columns), problems, evaluation.notes)


def _median(curve: Curve, follow_up: FollowUp) -> Estimate:
    """A curve can fall to one half on one event among its last two people; that is no median."""
    return curve.median if follow_up.events >= MIN_EVENTS else Estimate()


def _group_curve(index: int, follow_up: FollowUp, ticks: Floats) -> GroupCurve:
    curve = kaplan_meier(follow_up)
    median = _median(curve, follow_up)
    yearly = curve.on(np.arange(np.ceil(curve.times[-1]) + 1))
    if len(curve.times) > _MAX_STEPS:
        drawn = np.linspace(curve.times[1], curve.times[-1], _MAX_STEPS)
        curve = curve.on(np.unique(np.concatenate([curve.times[:1], drawn, ticks])))
    at_risk, yearly_at_risk = _at_risk(follow_up, ticks), _at_risk(follow_up, yearly.times)
    return GroupCurve(index, len(follow_up), follow_up.events, median, curve, at_risk, yearly, yearly_at_risk)


def _at_risk(follow_up: FollowUp, times: Floats) -> Indices:
    """At the very start nobody is at risk yet, so count those who enter then."""
    start = follow_up.entry.min()
    return follow_up.present_after(np.where(times > start, np.nextafter(times, -np.inf), start))


def _ticks(start: float, end: float) -> Floats:
    step = next((step for step in _TICK_STEPS if (end - start) / step <= 9), _TICK_STEPS[-1])
    ticks = step * np.arange(np.ceil(start / step), np.floor(end / step) + 1)
    return ticks if len(ticks) else np.array([start])
