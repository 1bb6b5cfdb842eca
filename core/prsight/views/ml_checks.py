"""Whether ML-PRS is calibrated, whom it moves between risk groups, and whether it holds in subgroups."""

import math

import pandas as pd

from prsight.analyses.ml.comparison import Comparison
from prsight.analyses.ml.inputs import group_of
from prsight.analyses.outcome import outcome_label
from prsight.analyses.selection import Selection
from prsight.counts import Counts
from prsight.errors import NotEstimable
from prsight.figures.forest import ForestRow, forest
from prsight.figures.ml_checks import calibration_figure, movement_figure
from prsight.figures.ml_performance import ML_COLOUR
from prsight.figures.style import GROUP_NAMES, plain
from prsight.labels import SUBSETS, subset_people
from prsight.ml import diagnostics
from prsight.ml.metrics import METRIC_LABELS
from prsight.views import ml_words as words
from prsight.views.from_counts import proportions
from prsight.views.panel import Panel, Scope, view

_AVERAGED = (
    "A person’s prediction is the mean over the splits that held them out; both models have the covariates."
)


def _predictions(scope: Scope, comparison: Comparison) -> pd.DataFrame:
    predictions = comparison.results.predictions
    predictions = predictions[comparison.members(scope.selection)[predictions.index]]
    if len(predictions) < 2 * diagnostics.SMALLEST_BIN:
        raise NotEstimable("Too few people in this selection have been held out to show this.")
    return predictions


def _calibration_points(
    counts: Counts, table: pd.DataFrame, outcomes: pd.Series, binary: bool
) -> pd.DataFrame:
    if binary:
        return proportions(counts, table.assign(events=(table["n"] * table["observed"]).round()))
    table = table.assign(n=counts.evened(table["n"]))[~counts.is_small(table["n"])]
    means = [counts.mean(row.observed, row.n, of=outcomes) for row in table.itertuples()]
    # The interval moves with its mean, or its middle would be the exact one.
    shift = means - table["observed"]
    return table.assign(
        observed=means, low=table["low"] + shift, high=table["high"] + shift, n=table["n"].map(counts.rounded)
    )


def _mean_outcome(counts: Counts, mean: float, people: int, outcomes: pd.Series, binary: bool) -> float:
    if not people or counts.is_small(people):
        return math.nan
    return counts.share(round(mean * people), people) if binary else counts.mean(mean, people, of=outcomes)


@view("ml-calibration", "Calibration of ML-PRS")
def calibration(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    people, binary = _predictions(scope, comparison), comparison.results.binary
    observed, tables, slopes = people["observed"].to_numpy(), {}, {}
    for model, name in (("prs", "Standard PRS"), ("ml", "ML-PRS")):
        table = diagnostics.calibration_table(observed, people[model].to_numpy(), binary)
        tables[name] = _calibration_points(scope.counts, table, people["observed"], binary)
        slope = diagnostics.calibration_slope(observed, people[model].to_numpy())
        slopes[model] = f"{slope:.2f}".replace("-", "−") if pd.notna(slope) else "undefined"
    label = ("share with " if binary else "") + outcome_label(comparison.settings.outcome)
    names = {
        "predicted": "Predicted",
        "observed": "Observed",
        "low": "95% CI low",
        "high": "95% CI high",
        "n": "People",
    }
    table = pd.concat(tables, names=["Model"]).reset_index(level=0)[["Model", *names]].rename(columns=names)
    return Panel(
        f"The calibration slope{words.among(scope)} is {slopes['ml']} for ML-PRS and {slopes['prs']} for the "
        "standard PRS; 1 is ideal, and less means that predictions are too extreme.",
        calibration_figure(tables["Standard PRS"], tables["ML-PRS"], label),
        table.reset_index(drop=True),
        "People in up to ten groups of rising prediction, with 95% intervals; the dotted "
        f"line is perfect. {_AVERAGED}",
        words.basis(scope, comparison),
    )


@view("ml-reclassification", "Movement between risk groups")
def reclassification(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    people, binary = _predictions(scope, comparison), comparison.results.binary
    cells = diagnostics.reclassification_table(
        *(people[name].to_numpy() for name in ("observed", "prs", "ml"))
    )
    counts, rounding = scope.counts.beside(cells["n"])
    moved = cells.loc[cells["before"] != cells["after"], "n"].sum()
    share = counts.share(moved, len(people))
    answer = (
        f"ML-PRS puts {f'{share:.0%}' if pd.notna(share) else counts.text(moved)} of "
        f"{subset_people(scope.selection.subset)} in another third than the standard PRS does"
    )
    net = diagnostics.net_reclassification(cells, counts.rounded) if binary and pd.notna(share) else math.nan
    if pd.notna(net):
        index = f"roughly {net:+z.2f}".replace("-", "−") if counts.are_rounded else words.number(net, "+")
        answer += f", for a net reclassification index of {index}"
    cells["observed"] = [
        _mean_outcome(counts, cell.observed, cell.n, people["observed"], binary)
        for cell in cells.itertuples()
    ]
    means = cells["observed"].map(
        "{:.0%} have it".format if binary else lambda mean: f"mean {words.amount(mean)}",
        na_action="ignore",
    )
    texts = [
        f"<b>{plain(counts.text(count))}</b><br>{mean}"
        for count, mean in zip(cells["n"], means.fillna(""), strict=True)
    ]
    table = pd.DataFrame(
        {
            "By the standard PRS": [GROUP_NAMES[third] for third in cells["before"]],
            "By ML-PRS": [GROUP_NAMES[third] for third in cells["after"]],
            "People": cells["n"],
            f"Observed: {outcome_label(comparison.settings.outcome)}": cells["observed"],
        }
    )
    caption = (
        "People by thirds of predicted outcome, with what was observed in them. A move helps "
        f"if those moved up have higher values than those who stayed. {_AVERAGED}"
    )
    notes = [*words.basis(scope, comparison), *rounding]
    return Panel(f"{answer}.", movement_figure(texts), counts.table(table, ["People"]), caption, notes)


@view("ml-subgroups", "ML-PRS in subgroups")
def subgroups(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    results = comparison.results
    metric, rival = METRIC_LABELS[results.ladder_metric], "prs" if results.protocol.ml_ladder else "standard"
    labels = {group_of(Selection(subset=subset)): label for subset, label in SUBSETS.items()}
    labels |= {name: name for name in comparison.groups if ": " in name}
    points, rows = [], []
    for group, label in labels.items():
        if group not in comparison.groups:
            continue
        values = results.by_step(group)
        row: dict[str, object] = {
            "Group": label,
            "People": comparison.sizes[group],
            "Splits": len(values),
        }
        if values.empty:
            points.append(ForestRow(label, math.nan, math.nan, math.nan, text="too few people"))
        else:
            gain = results.gain(values["ml"], values[rival])
            points.append(
                ForestRow(label, gain.value, gain.low, gain.high, ML_COLOUR, words.gain_text(gain, level=""))
            )
            row |= {f"{metric} of the PRS": values[rival].mean(), f"{metric} of ML-PRS": values["ml"].mean()}
            row |= {"Gain": gain.value, "95% CI low": gain.low, "95% CI high": gain.high, "p": gain.p}
        rows.append(row)
    figure = forest(points, x=f"Gain in held-out {metric} of ML-PRS over the standard PRS")
    figure.update_layout(height=min(figure.layout.height, max(380, 24 * len(points))))
    caption = (
        "The models are trained on everyone and judged in each group’s held-out people. "
        f"{words.difference_meaning(comparison)} There is no correction for the number of groups."
    )
    table = scope.counts.table(pd.DataFrame(rows), ["People"])
    return Panel(_subgroup_answer(points[1:]), figure, table, caption, words.basis(scope, comparison))


def _subgroup_answer(points: list[ForestRow]) -> str:
    judged = [point for point in points if pd.notna(point.low)]
    if not judged:
        return "No subgroup has enough people and splits to be judged on its own."
    ahead, behind = sum(point.low > 0 for point in judged), sum(point.high < 0 for point in judged)
    return (
        f"Of {len(judged)} subgroups, ML-PRS is ahead of the standard PRS in {ahead or 'none'} and behind in "
        f"{behind or 'none'}, counting only intervals that exclude 0."
    )
