"""A view split into groups: a forest of their effects, or a figure for each."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from prsight.analyses.groups import FIXED, RANDOM, split_column, without_a_group
from prsight.analyses.pooled import each_group
from prsight.analyses.ratios import Ratios, grouped
from prsight.analyses.selection import selected_score
from prsight.analyses.variables import column_words
from prsight.errors import InputError, NotEstimable
from prsight.exclusions import Exclusion, Note
from prsight.figures.facets import side_by_side
from prsight.figures.forest import ForestRow, forest
from prsight.figures.style import score_colour
from prsight.labels import apoe_label, format_p, opening, score_label
from prsight.views.effects import Effects, row_notes
from prsight.views.panel import Panel, Scope

MOST_FIGURES = 12
_POOLED = {FIXED: "Pooled, fixed effect", RANDOM: "Pooled, random effects"}
_NOT_SHOWN = "Groups that are too small, or have no estimate, are not shown."


def split_words(scope: Scope) -> str:
    return column_words(split_column(scope.study, str(scope.selection.by)))


def group_label(scope: Scope, group: str) -> str:
    is_apoe = split_column(scope.study, str(scope.selection.by)) == "apoe"
    return apoe_label(group) if is_apoe and len(group) == len("e3/e3") else group


def group_forest(scope: Scope, effects: Effects) -> Panel:
    whole, rows = effects_by_group(scope, effects)
    score, notes = selected_score(scope.study, scope.selection), list(whole.notes)
    if scope.selection.beside:
        notes.append(f"Split into groups, it shows {score_label(score)} alone.")
    if scope.min_cell and rows["problem"].any():  # A small group's name could be a person's.
        rows = rows[rows["problem"] == ""]
        notes.append(_NOT_SHOWN)
    drawn = [
        ForestRow(
            label, row["estimate"], row["ci_low"], row["ci_high"], score_colour(score), pooled=row["pooled"]
        )
        for label, row in rows.iterrows()
    ]
    return Panel(
        answer=difference_sentence(scope, effects, rows, whole.unit),
        figure=forest(
            drawn,
            x=f"{effects.axis} per {whole.unit} (95% CI)",
            ratio=effects.is_ratio,
            digits=effects.digits(rows[~rows["pooled"]]),
        ),
        table=effects.table(scope.counts, rows.drop(columns="p_bonferroni"), opening(split_words(scope))),
        caption=(
            f"{effects.caption(whole.adjusted_for)} Each group is fitted apart, in the whole cohort's unit. "
            "The test of a difference is Cochran's Q. Random effects are by REML, with Hartung and Knapp's "
            "interval, which is unsteady with few groups."
        ),
        notes=(*notes, *row_notes(rows)),
    )


def effects_by_group(scope: Scope, effects: Effects) -> tuple[Ratios, pd.DataFrame]:
    """The selected score in everyone, and its rows by each group's label."""
    study, selection = scope.study, scope.selection
    whole = effects.analysis(study, selection, (selected_score(study, selection),))
    return whole, labelled(scope, grouped(study, selection, effects.analysis, whole))


def labelled(scope: Scope, rows: pd.DataFrame) -> pd.DataFrame:
    """A table of `in_groups`, indexed by readable labels."""
    return rows.set_axis(
        [_POOLED[row.group] if row.pooled else group_label(scope, row.group) for row in rows.itertuples()]
    )


def difference_sentence(scope: Scope, effects: Effects, rows: pd.DataFrame, unit: str) -> str:
    known = rows[(rows["problem"] == "") & ~rows["pooled"]].sort_values("estimate")
    score = score_label(selected_score(scope.study, scope.selection))
    among = f"Among {scope.counts.text(known['n'].sum())} {scope.people}"
    subject = f"{among}, the {effects.name} of {score} for {effects.words.noun}"
    if not effects.is_ratio:
        subject = f"{among}, the link of {score} with {effects.words.noun}"
    per = f"{effects.unit} per {unit}".strip()
    low, high = (f"{effects.interval(row)} for {row.name}" for row in (known.iloc[0], known.iloc[-1]))
    if len(known) < 2:
        return f"{subject} is {low}, {per}. No other group has an estimate to compare it with."
    p = known["p_heterogeneity"].iloc[0]
    test = f"by {split_words(scope)} ({format_p(p)})"
    if p < 0.05:
        return f"{subject} differs {test}: from {low} to {high}, {per}."
    pooled = effects.interval(rows[rows["pooled"]].iloc[0])
    return f"{subject} does not clearly differ {test}. Pooled, it is {pooled} {per}."


def require_few_groups(scope: Scope) -> None:
    if (count := len(each_group(scope.study, scope.selection))) > MOST_FIGURES:
        raise InputError(
            f"There are {count} groups, and curves can be drawn for {MOST_FIGURES}. "
            "Split by a condition, such as site=A,B, instead."
        )


def figure_a_group(scope: Scope, draw: Callable[[Scope], Panel], whole: Sequence[Note]) -> Panel:
    """Each group's figure and table, with no answer or caption. `whole` are the notes on everyone."""
    panels, problems = {}, []
    for group, members in each_group(scope.study, scope.selection).items():
        try:
            panels[group_label(scope, group)] = draw(replace(scope, selection=members))
        except NotEstimable as error:
            problems.append(_NOT_SHOWN if scope.min_cell else f"{group_label(scope, group)}: {error}")
    if not panels:
        raise NotEstimable(f"No group can be drawn by itself. {problems[0]}")
    ungrouped = without_a_group(scope.study, str(scope.selection.by))
    notes = [note for note in whole if isinstance(note, Exclusion) and note.reason == ungrouped]
    column = opening(split_words(scope))
    return Panel(
        answer="",
        figure=side_by_side({label: panel.figure for label, panel in panels.items()}),
        table=_stacked(column, {label: panel.table for label, panel in panels.items()}),
        curves=_stacked(column, {label: panel.curves for label, panel in panels.items()}),
        notes=(*problems, *notes, *_summed([note for panel in panels.values() for note in panel.notes])),
    )


def _stacked(column: str, tables: dict[str, pd.DataFrame | None]) -> pd.DataFrame | None:
    if all(table is None for table in tables.values()):
        return None
    stacked = pd.concat(tables)
    name = f"{column} (split)" if column in stacked else column
    return stacked.droplevel(1).rename_axis(name).reset_index()


def _summed(notes: Sequence[Note]) -> list[Note]:
    left_out = Counter[str]()
    for note in notes:
        if isinstance(note, Exclusion) and not note.is_filter:
            left_out[note.reason] += note.count
    remarks = [note for note in notes if isinstance(note, str)]
    return [*remarks, *(Exclusion(reason, count) for reason, count in left_out.items())]
