"""The forest, sentence and table of scores that odds, hazards and linear models share."""

from dataclasses import replace

import pandas as pd

from prsight.analyses.ratios import compared_scores
from prsight.analyses.selection import selected_score
from prsight.errors import NotEstimable
from prsight.figures.forest import ForestRow, forest
from prsight.figures.style import score_colour
from prsight.labels import format_p, score_label, significant_figures
from prsight.protocols import protocol_named
from prsight.study.scores import APOE_ALONE, model_named
from prsight.views.by_group import group_forest
from prsight.views.effects import Effects, row_notes
from prsight.views.panel import Panel, Scope


def ratio_panel(scope: Scope, effects: Effects, *, every_score: bool) -> Panel:
    """Split into groups, it is of the selected score alone."""
    study, selection = scope.study, scope.selection
    if selection.by:
        return group_forest(scope, effects)
    result = effects.analysis(study, selection, compared_scores(study, selection, every_score))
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
    tests, named = result.tests, table.rename(index=score_label)
    correction = f" With {tests} scores, p < {0.05 / tests:.2g} counts as significant." if tests > 1 else ""
    reading = (
        f" Above 1, a higher score goes with higher {effects.of} of {effects.words.noun}." * effects.is_ratio
    )
    return Panel(
        answer=_answer(scope, effects, table, selected, result.unit)
        + _other_sample(scope, effects, selected),
        figure=forest(
            rows,
            x=f"{effects.axis} per {result.unit} (95% CI)",
            ratio=effects.is_ratio,
            digits=effects.digits(table),
        ),
        table=effects.table(scope.counts, named, "Score"),
        caption=f"{effects.caption(result.adjusted_for)}{reading}{correction}",
        notes=(*result.notes, *row_notes(named)),
    )


def _answer(scope: Scope, effects: Effects, table: pd.DataFrame, selected: str, unit: str) -> str:
    row, label, noun = table.loc[selected], score_label(selected), effects.words.noun
    if row["problem"]:
        return f"{label} has no {effects.name} for {noun} here. {row['problem']}"
    who = f"Among {scope.counts.text(row['n'])} {scope.people}"
    numbers = (
        f"{' '.join(filter(None, [effects.interval(row), effects.unit]))} per {unit}, {format_p(row['p'])}"
    )
    finding = f"{label} goes with a difference in {noun} of {numbers}"
    if effects.is_ratio:
        who += f" ({scope.counts.text(row['events'])} {effects.words.having})"
        finding = f"{label} multiplies the {effects.of} of {noun} by {numbers}"
    if row["p"] >= 0.05:
        finding = f"{label} shows no clear link with {noun}: {effects.name} {numbers}"
    apoe = ""
    if selected != APOE_ALONE and APOE_ALONE in table.index and not table.loc[APOE_ALONE, "problem"]:
        apoe = f"; APOE alone gives {_brief(effects, table.loc[APOE_ALONE, 'estimate'])}"
    return f"{who}, {finding}{apoe}."


def _brief(effects: Effects, estimate: float) -> str:
    return f"{estimate:.2f}" if effects.is_ratio else significant_figures(estimate, 3)


def _other_sample(scope: Scope, effects: Effects, selected: str) -> str:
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
        row = effects.analysis(study, replace(selection, sample=sample), (selected,)).table.iloc[0]
    except NotEstimable:
        return ""
    return "" if row["problem"] else f" In {who} the score reads {_brief(effects, row['estimate'])}."
