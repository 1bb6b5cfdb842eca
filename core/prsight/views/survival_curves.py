"""How long each third of a score stays free of the outcome."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prsight.analyses.dementia.survival_curves import (
    GroupCurve,
    SurvivalCurves,
    median_ages,
    shared_start,
    survival_curves,
)
from prsight.analyses.outcome import DEATH, Wording, recorded_events
from prsight.analyses.ratios import compared_scores
from prsight.analyses.selection import selected_score
from prsight.counts import Counts
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.figures.style import GROUP_NAMES
from prsight.figures.survival import curves_figure, medians_figure
from prsight.labels import format_p, opening, score_label
from prsight.outcomes.kaplan_meier import MIN_AT_RISK
from prsight.views.by_group import difference_sentence, effects_by_group, figure_a_group, require_few_groups
from prsight.views.from_counts import survival_curve
from prsight.views.panel import Panel, Scope, view
from prsight.views.survival import hazard_effects


@view("kaplan-meier", "Time to {outcome}", asks=("outcome", "where", "by"))
def kaplan_meier(scope: Scope, *, time_scale: str = "age") -> Panel:
    if not scope.selection.by:
        return _curves(scope, time_scale)
    effects = hazard_effects(scope, time_scale)
    require_few_groups(scope)
    whole, rows = effects_by_group(scope, effects)
    start = shared_start(scope.study, scope.selection, time_scale)
    return replace(
        figure_a_group(scope, partial(_curves, time_scale=time_scale, earliest=start), whole.notes),
        answer=difference_sentence(scope, effects, rows, whole.unit),
        caption=(
            "Kaplan-Meier curves with 95% bands and no covariates, by the whole cohort's thirds"
            f"{_condition(scope, start, time_scale)}.{_caveats(scope)} The "
            f"sentence is from a {effects.caption(whole.adjusted_for)}"
        ),
    )


def _condition(scope: Scope, start: float, time_scale: str) -> str:
    """In a report the curves start at a whole year."""
    start = np.ceil(start) if scope.min_cell else start
    when = f"age {start:.0f}" if time_scale == "age" else f"{start:g} years"
    return f", for people {scope.outcome.words.free} at {when}" if start else ""


def _caveats(scope: Scope) -> str:
    outcome, counts = scope.outcome, scope.counts
    has_deaths = DEATH.name in recorded_events(scope.study) and not outcome.is_death
    deaths = " Deaths count as leaving, so the curves overstate the lifetime chance." * has_deaths
    steps = f" The curves step once for about every {counts.min_cell} {outcome.words.events}."
    return deaths + steps * counts.are_rounded


def _curves(scope: Scope, time_scale: str, earliest: float = 0) -> Panel:
    result, counts = survival_curves(scope.study, scope.selection, time_scale, earliest), scope.counts
    words = scope.outcome.words
    people, events = sum(group.n for group in result.groups), sum(group.events for group in result.groups)
    if scope.min_cell:
        result = _shareable(counts, result)
    rows = [(GROUP_NAMES[group.group], group.n, group.events, group.median) for group in result.groups]
    rows.append(("Everyone", people, events, result.everyone))
    median = "Median age" if time_scale == "age" else "Median years"
    table = pd.DataFrame(
        [(name, n, events, half.value, half.low, half.high) for name, n, events, half in rows],
        columns=["Group", "People", opening(words.having), median, "95% CI from", "95% CI to"],
    )
    condition = _condition(scope, result.start, time_scale)
    return Panel(
        answer=_answer(scope, result, time_scale),
        figure=curves_figure(result, time_scale, words, counts.text),
        table=counts.table(table, ["People", opening(words.having)]),
        caption=(
            f"Kaplan-Meier curves with 95% bands, in this cohort{condition}; no covariates.{_caveats(scope)}"
        ),
        notes=result.notes,
        curves=pd.concat(_steps(group, time_scale, words) for group in result.groups),
    )


def _steps(group: GroupCurve, time_scale: str, words: Wording) -> pd.DataFrame:
    curve = group.curve
    band = {opening(words.free): curve.survival, "95% CI from": curve.low, "95% CI to": curve.high}
    return pd.DataFrame({"Group": GROUP_NAMES[group.group], time_scale.capitalize(): curve.times, **band})


@view("median-age", "Median age at {outcome}", asks=("outcome", "where"))
def medians(scope: Scope, *, every_score: bool = True) -> Panel:
    study, selection = scope.study, scope.selection
    result = median_ages(study, selection, compared_scores(study, selection, every_score))
    rows, selected, words = result.table.copy(), selected_score(study, selection), scope.outcome.words
    if scope.min_cell:
        rows[["median", "low", "high", "start"]] = rows[["median", "low", "high", "start"]].round()
    rows["n"] = rows.groupby("score")["n"].transform(scope.counts.evened)
    own = rows[rows["score"] == selected]
    if own.empty:
        answer = f"{score_label(selected)} has no medians here. {result.problems[selected]}"
    else:
        halves = dict(zip(own["group"], own["median"], strict=True))
        answer = _compare_medians(scope, selected, halves, own["log_rank_p"].iloc[0], "age")
    columns = {
        "score": "Score",
        "group": "Group",
        "median": "Median age",
        "low": "95% CI from",
        "high": "95% CI to",
        "n": "People",
        "events": opening(words.having),
        "start": "From age",
        "log_rank_p": "Log-rank p",
    }
    named = rows.assign(score=rows["score"].map(score_label), group=[GROUP_NAMES[g] for g in rows["group"]])
    return Panel(
        answer=answer,
        figure=medians_figure(rows, words) if rows["median"].notna().any() else None,
        table=scope.counts.table(named, ["n", "events"]).rename(columns=columns),
        caption=(
            "Where each third's Kaplan-Meier curve falls to one half, with its 95% interval. A triangle "
            "has no upper limit; a missing point never fell that far."
            + " Deaths count as leaving the study."
            * (not scope.outcome.is_death)
        ),
        notes=(*result.notes, *(f"{score_label(name)}: {why}" for name, why in result.problems.items())),
    )


def _shareable(counts: Counts, result: SurvivalCurves) -> SurvivalCurves:
    """Curves and medians in whole years, so that no step or median is one person's onset."""
    if counts.is_small(*(group.events for group in result.groups)):
        raise NotEstimable("A third of the score has too few events for its curve to be shared.")
    start = float(np.ceil(result.start))
    sizes = counts.evened(group.n for group in result.groups)
    at_risk = np.apply_along_axis(counts.evened, 0, [group.at_risk for group in result.groups])
    groups = tuple(
        _yearly(counts, replace(group, n=size, at_risk=present), start)
        for group, size, present in zip(result.groups, sizes, at_risk, strict=True)
    )
    return replace(result, start=start, groups=groups, everyone=_whole(result.everyone))


def _yearly(counts: Counts, group: GroupCurve, start: float) -> GroupCurve:
    drawn = (group.yearly_at_risk >= counts.min_cell) & (group.yearly.times >= start)
    if not drawn.any():
        raise NotEstimable("Follow-up is too short for the curves to be shared in whole years.")
    # Rounding would swamp the curve where only a handful are at risk.
    well_followed = drawn & (np.vectorize(counts.rounded)(group.yearly_at_risk) > counts.min_cell)
    if counts.are_rounded and well_followed.any():
        drawn = well_followed
    curve = group.yearly.on(group.yearly.times[drawn])
    curve = survival_curve(counts, curve, group.yearly_events[drawn], group.yearly_at_risk[drawn], group.n)
    return replace(group, curve=curve, median=_whole(group.median))


def _whole(median: Estimate) -> Estimate:
    return Estimate(*np.round([median.value, median.low, median.high]))


def _answer(scope: Scope, result: SurvivalCurves, time_scale: str) -> str:
    """By the medians or, where one is not reached, by the last time when both groups are well followed."""
    low, high = result.groups[0], result.groups[-1]
    ticks = result.ticks[np.minimum(low.at_risk, high.at_risk) >= MIN_AT_RISK]
    last = [group.curve.on(ticks[ticks > result.start][-1:]) for group in (high, low)]
    if np.isfinite(low.median.value + high.median.value) or not all(len(curve.times) for curve in last):
        halves = {group.group: group.median.value for group in result.groups}
        return _compare_medians(scope, result.score, halves, result.log_rank_p, time_scale)
    when = f"at age {last[0].times[0]:g}" if time_scale == "age" else f"after {last[0].times[0]:g} years"
    free = [f"{curve.survival[0]:.0%}" for curve in last]
    finding = f"the share {scope.outcome.words.free} {when} was"
    return _sentence(
        scope, result.score, finding, {high.group: free[0], low.group: free[1]}, result.log_rank_p
    )


def _compare_medians(scope: Scope, score: str, halves: dict[int, float], p: float, time_scale: str) -> str:
    digits = 0 if scope.min_cell else 1
    values = {
        group: "not reached" if np.isnan(half) else f"{half:.{digits}f} years"
        for group, half in halves.items()
    }
    finding = f"the median {'age at' if time_scale == 'age' else 'time to'} {scope.outcome.words.noun} was"
    return _sentence(scope, score, finding, values, p)


def _sentence(scope: Scope, score: str, finding: str, values: dict[int, str], p: float) -> str:
    high, low = (f"{values[end]} in the {GROUP_NAMES[end].lower()}" for end in (max(values), min(values)))
    test = f"the curves {'differ' if p < 0.05 else 'do not clearly differ'} (log-rank {format_p(p)})"
    who = scope.people
    return f"Among {who} in this cohort, {finding} {high} of {score_label(score)} and {low}; {test}."
