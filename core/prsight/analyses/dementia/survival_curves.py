"""Kaplan-Meier curves by third of a score, and the median age at the outcome for every score."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.dementia.thirds import balanced_thirds
from prsight.analyses.outcome import (
    timed_outcome,
)
from prsight.analyses.pooled import each_group
from prsight.analyses.ratios import usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.exclusions import Note, Rule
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
    yearly_events: Indices  # in all, by each year


@dataclass(frozen=True)
class SurvivalCurves:
    """All curves are conditional on being free of the outcome at `start`."""

    score: str
    start: float
    ticks: Floats
    groups: tuple[GroupCurve, ...]
    everyone: Estimate
    log_rank_p: float
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class MedianAges:
    """`table` has score, group, median, low, high, n, events, start and log_rank_p."""

    table: pd.DataFrame
    problems: dict[str, str]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class _Thirds:
    """The thirds that are large enough to draw, from the time at which they all are."""

    start: float
    sample: Sample
    follow_up: FollowUp
    group: Indices

    @classmethod
    def of(cls, sample: Sample, name: str, earliest: float = 0) -> "_Thirds":
        require_variation(sample.score(name))
        sizes = np.bincount(sample.thirds(name))
        if (sizes >= MIN_AT_RISK).sum() < 2:
            raise NotEstimable(f"Fewer than two thirds of the score hold {MIN_AT_RISK} people each.")
        too_few = sizes[sample.thirds(name)] < MIN_AT_RISK
        sample = sample.without(Rule(f"whose third holds under {MIN_AT_RISK} people", too_few))
        sample, follow_up = balanced_thirds(sample, name)
        group = sample.thirds(name)
        start = max(common_start([follow_up.take(group == index) for index in np.unique(group)]), earliest)
        sample = sample.without(Rule("who left before the curves start", follow_up.exit <= start))
        require_events(sample.follow_up.events)
        return cls(start, sample, follow_up.since(start), sample.thirds(name))

    def parts(self) -> dict[int, FollowUp]:
        return {int(index): self.follow_up.take(self.group == index) for index in np.unique(self.group)}

    def log_rank_p(self) -> float:
        return log_rank_p(self.follow_up, self.group, self.sample.cohorts)


@cached()
def survival_curves(
    study: Study, selection: Selection, time_scale: str = "age", earliest: float = 0
) -> SurvivalCurves:
    outcome, name = timed_outcome(study, selection, time_scale), selected_score(study, selection)
    thirds = _Thirds.of(select_sample(study, selection, [name], outcome), name, earliest)
    # Followed from birth, the curves would be flat for most of their length.
    from_birth = outcome.is_from_birth(protocol_named(selection.protocol))
    shown_from = 5 * (thirds.follow_up.exit.min() // 5) if from_birth else thirds.start
    ticks = _ticks(shown_from, thirds.follow_up.exit.max())
    return SurvivalCurves(
        score=name,
        start=thirds.start,
        ticks=ticks,
        groups=tuple(_group_curve(index, part, ticks) for index, part in thirds.parts().items()),
        everyone=kaplan_meier(thirds.sample.follow_up.since(thirds.start)).median,
        log_rank_p=thirds.log_rank_p(),
        notes=thirds.sample.notes,
    )


def shared_start(study: Study, selection: Selection, time_scale: str) -> float:
    """Groups' curves can be compared only from one start: the latest of their own."""
    starts = [0.0]
    for members in each_group(study, selection).values():
        with suppress(NotEstimable):
            starts.append(survival_curves(study, members, time_scale).start)
    return max(starts)


@cached()
def median_ages(study: Study, selection: Selection, names: tuple[str, ...]) -> MedianAges:
    outcome = timed_outcome(study, selection)
    usable, problems = usable_scores(study, selection, names)
    sample = select_sample(study, selection, usable, outcome)
    rows, remarks = [], list[str]()
    for name in usable:
        try:
            thirds = _Thirds.of(sample, name)
        except NotEstimable as error:
            problems[name] = str(error)
            continue
        p = thirds.log_rank_p()
        remarks += thirds.sample.remarks
        for index, part in thirds.parts().items():
            median = _median(kaplan_meier(part), part)
            rows.append((name, index, *median.with_interval, len(part), part.events, thirds.start, p))
    if not rows:
        raise NotEstimable(problems[usable[0]])
    columns = ["score", "group", "median", "low", "high", "n", "events", "start", "log_rank_p"]
    return MedianAges(pd.DataFrame(rows, columns=columns), problems, sample.remarking(*remarks).notes)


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
    yearly_events = np.searchsorted(np.sort(follow_up.exit[follow_up.event]), yearly.times, side="right")
    by_year = (yearly, yearly_at_risk, yearly_events)
    return GroupCurve(index, len(follow_up), follow_up.events, median, curve, at_risk, *by_year)


def _at_risk(follow_up: FollowUp, times: Floats) -> Indices:
    """At the very start nobody is at risk yet, so count those who enter then."""
    start = follow_up.entry.min()
    return follow_up.present_after(np.where(times > start, np.nextafter(times, -np.inf), start))


def _ticks(start: float, end: float) -> Floats:
    step = next((step for step in _TICK_STEPS if (end - start) / step <= 9), _TICK_STEPS[-1])
    ticks = step * np.arange(np.ceil(start / step), np.floor(end / step) + 1)
    return ticks if len(ticks) else np.array([start])
