"""An effect in each quantile of a score, against the middle one."""

import pandas as pd

from prsight.analyses.quantiles import QuantileEffects
from prsight.figures.quantiles import quantile_figure
from prsight.labels import score_label
from prsight.views.effects import FIRTH_NOTE, Effects
from prsight.views.panel import Panel, Scope

_READING = "The open circle is the reference; bars are 95% intervals."


def quantile_panel(scope: Scope, effects: Effects, result: QuantileEffects) -> Panel:
    rows, counts = result.table.copy(), scope.counts
    rows.index = spans = [
        f"{start:.0f}–{end:.0f}" for start, end in zip(rows["from"], rows["to"], strict=True)
    ]
    small = counts.is_small(rows["n"])
    shown = rows.assign(n=rows["n"].groupby((rows["to"] - rows["from"]).round()).transform(counts.evened))
    if effects.is_ratio:
        small = counts.is_small(rows["events"], rows["n"] - rows["events"])
        shown["events"] = rows["events"].mask(small).astype("Int64")
    shown.loc[small & ~rows["reference"], ["estimate", "ci_low", "ci_high", "p"]] = float("nan")
    return Panel(
        answer=_answer(scope, effects, result, shown),
        figure=quantile_figure(shown, result.score, spans, y=effects.axis, ratio=effects.is_ratio),
        table=effects.table(counts, shown, "Percentile"),
        caption=f"{effects.caption(result.adjusted_for)} {_READING}",
        notes=(*result.notes, *([FIRTH_NOTE] if result.firth else [])),
    )


def _answer(scope: Scope, effects: Effects, result: QuantileEffects, rows: pd.DataFrame) -> str:
    label, noun = score_label(result.score), effects.words.noun
    compared = rows[~rows["reference"]].dropna(subset="estimate")
    if compared.empty:
        return f"The quantiles of {label} hold too few people to compare them on {noun}."
    top, reference = compared.iloc[-1], rows.index[rows["reference"]][0]
    finding = f"differ in {noun} by {effects.interval(top)} {effects.unit} from"
    if effects.is_ratio:
        finding = f"have {effects.interval(top)} times the {effects.of} of {noun} of"
    who = f"{scope.counts.text(result.table['n'].sum())} {scope.people}"
    return f"Among {who}, those at percentiles {top.name} of {label} {finding} those at {reference}."
