"""Whether a score goes with a measure's level, and with how fast it changes."""

from dataclasses import replace
from functools import partial

import pandas as pd

from prsight.analyses.measures import Scale
from prsight.analyses.selection import selected_score
from prsight.analyses.trajectories.grid import grouped_terms, trajectory_grid
from prsight.analyses.trajectories.groups import GroupTrajectories, group_trajectories
from prsight.analyses.trajectories.repeated import default_measure, observations
from prsight.figures.trajectories import SIGNIFICANT, grid_figure, trajectory_figure
from prsight.labels import (
    format_p,
    measure_name,
    measure_unit,
    score_label,
    significant_figures,
)
from prsight.outcomes.trajectories import Term
from prsight.protocols import protocol_named
from prsight.study.scores import APOE_ALONE
from prsight.views.by_group import figure_a_group, labelled, require_few_groups, split_words
from prsight.views.effects import HETEROGENEITY
from prsight.views.panel import Panel, Scope, view

_TERMS = {"level": "Level", "slope": "Change a year"}
_GRID_COLUMNS = {
    "score": "Score",
    "measure": "Measure",
    "term": "Effect on",
    "estimate": "Estimate",
    "ci_low": "95% CI low",
    "ci_high": "95% CI high",
    "unit": "Unit",
    "p": "p",
    "p_bonferroni": "p, Bonferroni",
    "p_fdr": "p, FDR",
    "r2_base": "Marginal R² without the score",
    "r2_full": "Marginal R² with it",
    "p_likelihood_ratio": "p, likelihood ratio",
    "n": "People",
    "visits": "Visits",
    "problem": "Why not estimated",
}


@view("trajectory", "Trajectories by score group", asks=("covariates", "pcs", "where", "by"))
def trajectory(scope: Scope, *, measure: str | None = None) -> Panel:
    measure = measure or default_measure(scope.study)
    return _in_groups(scope, measure) if scope.selection.by else _courses(scope, measure)


def _in_groups(scope: Scope, measure: str) -> Panel:
    score = selected_score(scope.study, scope.selection)
    require_few_groups(scope)
    whole, rows = grouped_terms(scope.study, scope.selection, score, measure)
    tests = rows.groupby("term")["p_heterogeneity"].first()
    by = split_words(scope)
    level, change = (
        f"{'differs' if p < SIGNIFICANT else 'does not clearly differ'} by {by} ({format_p(p)})"
        for p in tests[list(_TERMS)]
    )
    link = f"the link of {score_label(score)} with {measure_name(measure)}"
    who = f"{scope.counts.text(whole.table['n'].iloc[0])} {scope.people}"
    answer = f"In {who}, {link} at the start {level}, and its link with the change {change}."
    if tests.isna().any():
        answer = f"Only one group by {by} has an estimate of {link}, so there is none to compare."
    shown = labelled(scope, rows[rows["problem"] == ""])
    shown = scope.counts.table(shown.assign(term=shown["term"].map(_TERMS)), ["n", "visits"])
    names = {
        name: _GRID_COLUMNS[name] for name in ("term", "estimate", "ci_low", "ci_high", "p", "n", "visits")
    }
    names |= HETEROGENEITY
    return replace(
        figure_a_group(scope, partial(_courses, measure=measure), whole.notes),
        answer=answer,
        table=shown[list(names)].rename(columns=names).rename_axis("Group").reset_index(),
        caption=(
            f"Lines: fitted means with 95% bands, in each group from {_model(scope, whole.adjusted_for)}. "
            f"Circles: means of those still seen. Estimates are in {whole.table['unit'].iloc[0]} per "
            f"{whole.score_unit}, and the test of a difference is Cochran's Q."
        ),
    )


def _courses(scope: Scope, measure: str) -> Panel:
    result = group_trajectories(scope.study, scope.selection, measure)
    fit, counts = result.fit, scope.counts
    result = replace(
        result,
        groups=result.groups.assign(people=list(map(counts.rounded, counts.evened(result.groups["people"])))),
        people=int(counts.rounded(result.people)),
        visits=int(counts.rounded(result.visits)),
    )
    caption = (
        f"Lines: fitted means with 95% bands, from {_model(scope, result.adjusted_for)}"
        f"{preparation(result.scale)}. Circles: means of those still seen. Marginal R², the variance "
        f"explained, is {fit.full.marginal_r2:.1%} with the score and {fit.base.marginal_r2:.1%} without "
        f"({fit.joint_test} {format_p(fit.likelihood_ratio_p)})."
    )
    figure = trajectory_figure(result, _observed(scope, result))
    return Panel(_effects(scope, result), figure, _terms(result), caption, result.notes)


@view("trajectory-grid", "Every score against every measure", asks=("covariates", "pcs", "where"))
def grid(scope: Scope) -> Panel:
    result = trajectory_grid(scope.study, scope.selection)
    table = scope.counts.table(result.table, ["n", "visits"])
    estimated = table[table["problem"] == ""]
    drawn = table[table["score"].isin(estimated["score"]) & table["measure"].isin(estimated["measure"])]
    caption = (
        f"SDs of the measure per {result.score_unit} of the score, from "
        f"{_model(scope, result.adjusted_for)}. "
        "Tinted: false discovery rate under 5%; orange is higher and blue lower. "
        f"*: p < {SIGNIFICANT / result.scores_tested:.2g}"
        f"{f', corrected for {result.scores_tested} scores' if result.scores_tested > 1 else ''}."
    )
    notes = list(result.notes)
    if len(estimated) < len(table):
        notes.append("The table says why some scores or measures have no estimate.")
    readable = table.assign(
        score=table["score"].map(score_label),
        measure=table["measure"].map(measure_name),
        term=table["term"].map(_TERMS),
    )
    readable = readable[list(_GRID_COLUMNS)].rename(columns=_GRID_COLUMNS)
    return Panel(_findings(estimated), grid_figure(drawn), readable, caption, notes)


def _observed(scope: Scope, result: GroupTrajectories) -> pd.DataFrame:
    """The yearly means in the measure's own unit."""
    counts, scale = scope.counts, result.scale
    seen = result.observed.assign(mean=scale.natural(result.observed["mean"].to_numpy()))
    if not counts.are_rounded:
        return seen
    values = scale.natural(observations(scope.study, scale.measure, not scale.zero_to_one).value)
    sizes = seen.groupby("year")["people"].transform(counts.evened).map(counts.rounded)
    means = [counts.mean(mean, size, of=values) for mean, size in zip(seen["mean"], sizes, strict=True)]
    return seen.assign(mean=means, people=sizes)


def _model(scope: Scope, adjusted_for: str) -> str:
    own = "level and slope" if protocol_named(scope.selection.protocol).random_slopes else "level"
    return f"a mixed model that gives each person their own {own}, adjusted for {adjusted_for}"


def preparation(scale: Scale) -> str:
    adjuster = f", with {measure_name(scale.adjusted_for).lower()} taken out" if scale.adjusted_for else ""
    return adjuster + (", on a log scale" if scale.log10 else "")


def _effects(scope: Scope, result: GroupTrajectories) -> str:
    level, slope = result.fit.level, result.fit.slope
    start = f"no clear difference in {measure_name(result.scale.measure)} at the start ({format_p(level.p)})"
    if level.p < SIGNIFICANT:
        direction = "higher" if level.estimate > 0 else "lower"
        size = _size(level, result.scale)
        start = f"{measure_name(result.scale.measure)} {size} {direction} at the start ({format_p(level.p)})"
    change = f"no clear difference in its change ({format_p(slope.p)})"
    if slope.p < SIGNIFICANT:
        direction = "rise" if slope.estimate > 0 else "fall"
        change = f"an extra {direction} of {_size(slope, result.scale)} a year ({format_p(slope.p)})"
    who = f"{result.people:,} {scope.people}"
    step = f"each {result.score_unit} higher on {score_label(result.score)}"
    return f"In {who}, {step} goes with {start} and {change}."


def _size(term: Term, scale: Scale) -> str:
    """An effect's size in the measure's own unit, or as a percentage where it is modelled as a logarithm."""
    size = term.estimate * scale.span
    if scale.log10:
        return f"{significant_figures(100 * abs(10**size - 1))}%"
    return f"{significant_figures(abs(size))} {measure_unit(scale.measure)}".strip()


def _terms(result: GroupTrajectories) -> pd.DataFrame:
    terms = (result.fit.level, result.fit.slope)
    return pd.DataFrame(
        {
            "Effect on": list(_TERMS.values()),
            f"Estimate per {result.score_unit}": [term.estimate for term in terms],
            "95% CI low": [term.low for term in terms],
            "95% CI high": [term.high for term in terms],
            "Unit": result.scale.unit,
            "p": [term.p for term in terms],
            "People": result.people,
            "Visits": result.visits,
        }
    )


def _findings(estimated: pd.DataFrame) -> str:
    polygenic = estimated[estimated["score"] != APOE_ALONE]
    cells = polygenic if len(polygenic) else estimated
    found = cells[cells["p_fdr"] < SIGNIFICANT]
    pairs = len(cells) // len(_TERMS)
    if found.empty:
        return (
            f"None of {pairs} pairs of a score and a measure is linked, in level or in change, "
            "at a false discovery rate of 5%."
        )
    levels, slopes = ((found["term"] == term).sum() for term in _TERMS)
    best = found.loc[(found["r2_full"] - found["r2_base"]).idxmax()]
    return (
        f"Of {pairs} pairs of a score and a measure, {levels} differ in level and {slopes} in change; "
        f"{score_label(best['score'])} explains most, an extra {best['r2_full'] - best['r2_base']:.1%} "
        f"of the variance in {measure_name(best['measure'])}."
    )
