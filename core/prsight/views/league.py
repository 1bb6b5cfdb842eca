"""Which score adds most to the covariates and APOE, and are the others really behind it?"""

import pandas as pd

from prsight.analyses.league import AUC, C_INDEX, R2, League, league_of
from prsight.analyses.selection import MODELLED
from prsight.figures.forest import ForestRow, forest
from prsight.figures.style import score_colour
from prsight.labels import format_interval, listed, score_label
from prsight.views.effects import row_notes
from prsight.views.panel import Panel, Scope, view

METRIC_NAMES = {R2: "R²", AUC: "AUC", C_INDEX: "C-index"}
_MOST_NAMED = 3


@view("league", "What each score adds for {outcome}", asks=MODELLED)
def league(scope: Scope, *, metric: str | None = None, prevalence: float | None = None) -> Panel:
    selection = scope.selection
    result = league_of(
        scope.study, selection, selection.named_scores * bool(selection.beside), metric, prevalence
    )
    rows, name = result.table.set_index("score"), METRIC_NAMES[result.metric]
    ranked = rows[rows["problem"] == ""]
    if scope.counts.are_rounded:  # An AUC is a fraction, out of the cases times the controls.
        ranked = ranked.round(dict.fromkeys(ranked.filter(regex="^(value|gain|behind)"), 6))
    drawn = [
        ForestRow(
            score_label(score),
            row["gain"],
            row["gain_ci_low"],
            row["gain_ci_high"],
            score_colour(score),
            highlighted=score == selection.score,
            hollow=row["behind_best_ci_low"] > 0,
        )
        for score, row in ranked.iterrows()
    ]
    picked = ""
    if len(ranked) > 1:
        picked = (
            " Open circles are clearly behind the best. The leader's gain is flattered by being "
            f"picked: picking within the folds gains {format_interval(*result.picked.with_interval, 3)}."
        )
    return Panel(
        answer=_answer(scope, result, ranked),
        figure=forest(drawn, x=f"Gain in {name} for {scope.outcome.words.noun} (95% CI)", digits=3),
        table=scope.counts.table(_table(ranked, name), ["People"]),
        caption=(
            f"Each score is added to {_basis(result)}, whose {name} is {result.base:.3f}, and judged in "
            "the same people by models fitted on other families. An interval stays clear of 0 only if the "
            f"score's test passes correction for every score tried.{picked}"
        ),
        notes=(*result.notes, *row_notes(rows.rename(index=score_label))),
    )


def _basis(result: League) -> str:
    return result.adjusted_for or "a model with no covariates"


def _answer(scope: Scope, result: League, ranked: pd.DataFrame) -> str:
    counts, words = scope.counts, scope.outcome.words
    events = "" if result.events is None else f" ({counts.text(result.events)} {words.having})"
    opening = f"For {words.noun} in {counts.text(ranked['n'].iloc[0])} {scope.people}{events}"
    adding = ranked[ranked["gain_ci_low"] > 0]
    best = (adding if len(adding) else ranked).iloc[0]
    label = score_label(best.name)
    gain = format_interval(best["gain"], best["gain_ci_low"], best["gain_ci_high"], 3)
    gain = f"a gain in {METRIC_NAMES[result.metric]} of {gain}"
    if adding.empty and len(ranked) > 1:
        return f"{opening}, no score clearly adds to {_basis(result)}. The nearest is {label}, with {gain}."
    if adding.empty:
        return f"{opening}, {label} does not clearly add to {_basis(result)}: {gain}."
    if len(ranked) == 1:
        return f"{opening}, {label} adds to {_basis(result)}: {gain}."
    if best.name != ranked.index[0]:
        return (
            f"{opening}, {label} clearly adds to {_basis(result)}: {gain}. The gains above it may be chance."
        )
    close = [score_label(name) for name in ranked.index[1:] if ranked.loc[name, "behind_best_ci_low"] <= 0]
    rivals = "Every other score is behind it."
    if close:
        named = listed(close) if len(close) <= _MOST_NAMED else f"{len(close)} scores"
        rivals = f"{named} {'are' if len(close) > 1 else 'is'} not clearly behind it."
    return f"{opening}, {label} adds most to {_basis(result)}: {gain}. {rivals}"


def _table(ranked: pd.DataFrame, metric: str) -> pd.DataFrame:
    names = {
        "value": metric,
        "gain": f"Gain in {metric}",
        "gain_ci_low": "95% CI from",
        "gain_ci_high": "95% CI to",
        "p_bonferroni": "Bonferroni p",
        "behind_best": "Behind the best",
        "behind_best_ci_low": "Behind, from",
        "behind_best_ci_high": "Behind, to",
        "r2_liability": "Gain in liability R²",
        "n": "People",
    }
    shown = ranked.filter(list(names)).rename(columns=names, index=score_label)
    return shown.rename_axis("Score").reset_index()
