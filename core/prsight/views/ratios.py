"""The forest, sentence and table that odds ratios and hazard ratios share."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from prsight.analyses.ratios import Ratios, compared_scores
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import NotEstimable
from prsight.figures.forest import ForestRow, forest
from prsight.figures.style import score_colour
from prsight.labels import format_interval, format_p, score_label, subset_people
from prsight.protocols import protocol_named
from prsight.study.scores import APOE_ALONE, model_named
from prsight.study.store import Study
from prsight.views.panel import Panel, Scope

Analysis = Callable[[Study, Selection, tuple[str, ...]], Ratios]

FIRTH_NOTE = "Some group has only cases or only controls, so the fit is Firth's penalised one."
_COLUMNS = {
    "ci_low": "95% CI from",
    "ci_high": "95% CI to",
    "p": "p",
    "p_bonferroni": "Bonferroni p",
    "ph_test_p": "Proportional hazards p",
    "c_index": "C-index",
    "n": "People",
    "events": "With dementia",
}


def ratio_panel(scope: Scope, analysis: Analysis, *, every_score: bool, of: str, method: str) -> Panel:
    """`of` is "odds" or "hazard"; `method` is the caption's opening, up to the covariates."""
    study, selection = scope.study, scope.selection
    result = analysis(study, selection, compared_scores(study, selection, every_score))
    table, selected = result.table.set_index("score"), selected_score(study, selection)
    if table["problem"].all():
        raise NotEstimable(table.loc[selected, "problem"])

    rows = [
        ForestRow(
            score_label(name),
            row["estimate"],
            row["ci_low"],
            row["ci_high"],
            score_colour(name),
            highlighted=name == selected,
        )
        for name, row in table.iterrows()
    ]
    tests = result.tests
    correction = f" With {tests} scores, p < {0.05 / tests:.2g} counts as significant." if tests > 1 else ""
    adjustment = f", adjusted for {result.adjusted_for}" if result.adjusted_for else ""
    return Panel(
        answer=_answer(scope, table, selected, result.unit, of) + _other_sample(scope, analysis, selected),
        figure=forest(rows, x=f"{of.capitalize()} ratio per {result.unit} (95% CI)", ratio=True),
        table=scope.counts.table(_table(table, of), ["People", "With dementia"]),
        caption=f"{method}{adjustment}. Above 1, a higher score goes with more dementia.{correction}",
        notes=(*result.notes, *_row_notes(table)),
    )


def _answer(scope: Scope, table: pd.DataFrame, selected: str, unit: str, of: str) -> str:
    row, label = table.loc[selected], score_label(selected)
    if row["problem"]:
        return f"{label} has no {of} ratio here. {row['problem']}"
    people, events = scope.counts.text(row["n"]), scope.counts.text(row["events"])
    who = f"Among {people} {subset_people(scope.selection.subset)} ({events} with dementia)"
    numbers = f"{format_interval(row['estimate'], row['ci_low'], row['ci_high'])} per {unit}"
    finding = f"{label} multiplies the {of} of dementia by {numbers}, {format_p(row['p'])}"
    if row["p"] >= 0.05:
        finding = f"{label} shows no clear link with dementia: {of} ratio {numbers}, {format_p(row['p'])}"
    apoe = ""
    if selected != APOE_ALONE and APOE_ALONE in table.index and not table.loc[APOE_ALONE, "problem"]:
        apoe = f"; APOE alone gives {table.loc[APOE_ALONE, 'estimate']:.2f}"
    return f"{who}, {finding}{apoe}."


def _other_sample(scope: Scope, analysis: Analysis, selected: str) -> str:
    """As published, a score is judged where it was built and then in test people; give both."""
    study, selection = scope.study, scope.selection
    if protocol_named(selection.protocol).evaluate_test_only or selected == APOE_ALONE:
        return ""
    if not model_named(study, selected, selection.protocol).has_builders:
        return ""
    sample, who = (
        ("test", "test people") if selection.in_discovery else ("discovery", "the people it was built on")
    )
    try:
        row = analysis(study, replace(selection, sample=sample), (selected,)).table.iloc[0]
    except NotEstimable:
        return ""
    return "" if row["problem"] else f" In {who} the score reads {row['estimate']:.2f}."


def _row_notes(table: pd.DataFrame) -> list[str]:
    failed = table[table["problem"] != ""].groupby("problem").groups
    notes = [f"{', '.join(map(score_label, names))}: {problem}" for problem, names in failed.items()]
    if "firth" in table and table["firth"].eq(True).any():
        notes.append(FIRTH_NOTE)
    return notes


def _table(table: pd.DataFrame, of: str) -> pd.DataFrame:
    names = {"estimate": f"{of.capitalize()} ratio", **_COLUMNS}
    shown = table.filter(list(names)).rename(columns=names, index=score_label)
    return shown.rename_axis("Score").reset_index()
