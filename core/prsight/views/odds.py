"""Do people with a higher score have higher odds of dementia?"""

import pandas as pd

from prsight.analyses.dementia.odds import QuantileOdds, odds_ratios, quantile_odds
from prsight.figures.odds import quantile_figure
from prsight.labels import format_interval, score_label, subset_people
from prsight.views.panel import Panel, Scope, view
from prsight.views.ratios import FIRTH_NOTE, ratio_panel

_METHOD = "Logistic regression of ever having dementia against being unimpaired when last seen"


@view("odds", "Odds of dementia")
def ratios(scope: Scope, *, every_score: bool = True) -> Panel:
    return ratio_panel(scope, odds_ratios, every_score=every_score, of="odds", method=_METHOD)


@view("odds-by-quantile", "Odds of dementia by quantile")
def by_quantile(scope: Scope, *, quantiles: int = 5) -> Panel:
    result = quantile_odds(scope.study, scope.selection, quantiles)
    rows, counts = result.table.copy(), scope.counts
    small = counts.is_small(rows["events"], rows["n"] - rows["events"])
    rows.loc[small & ~rows["reference"], ["estimate", "ci_low", "ci_high", "p"]] = float("nan")
    spans = [f"{start:.0f}–{end:.0f}" for start, end in zip(rows["from"], rows["to"], strict=True)]
    table = pd.DataFrame(
        {
            "Percentile": spans,
            "Odds ratio": rows["estimate"],
            "95% CI from": rows["ci_low"],
            "95% CI to": rows["ci_high"],
            "p": rows["p"],
            "People": rows["n"].groupby((rows["to"] - rows["from"]).round()).transform(counts.evened),
            "With dementia": rows["events"].mask(small).astype("Int64"),
        }
    )
    adjustment = f", adjusted for {result.adjusted_for}" if result.adjusted_for else ""
    return Panel(
        answer=_answer(scope, result, rows.set_axis(spans)),
        figure=quantile_figure(rows, result.score, spans),
        table=counts.table(table, ["People", "With dementia"]),
        caption=f"{_METHOD}{adjustment}. The open circle is the reference; bars are 95% intervals.",
        notes=(*result.notes, *([FIRTH_NOTE] if result.firth else [])),
    )


def _answer(scope: Scope, result: QuantileOdds, rows: pd.DataFrame) -> str:
    label, compared = score_label(result.score), rows[~rows["reference"]].dropna(subset="estimate")
    if compared.empty:
        return f"The quantiles of {label} hold too few people to compare their odds."
    top, reference = compared.iloc[-1], rows.index[rows["reference"]][0]
    who = f"{scope.counts.text(rows['n'].sum())} {subset_people(scope.selection.subset)}"
    return (
        f"Among {who}, those at percentiles {top.name} "
        f"of {label} have {format_interval(top['estimate'], top['ci_low'], top['ci_high'])} times the odds "
        f"of dementia of those at {reference}."
    )
