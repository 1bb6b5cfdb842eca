"""The paper's table, flow chart, and performance by data set, by model and as ROC curves."""

import numpy as np
import pandas as pd

from prsight.analyses.ml.comparison import Comparison
from prsight.counts import Counts
from prsight.errors import NotApplicable
from prsight.figures.ml_flow import flow_figure
from prsight.figures.ml_performance import ML_COLOUR, PRS_COLOUR, Spread, roc_figure, spread_figure
from prsight.genetics.published import BUNDLED
from prsight.labels import score_label
from prsight.ml.catalogue import models_for
from prsight.ml.cohort import Floats
from prsight.ml.datasets import DATASETS, GENOTYPES, ML_DATASETS, PRS, available_datasets
from prsight.ml.inference import stars
from prsight.ml.metrics import FALSE_POSITIVE_RATES, METRIC_LABELS
from prsight.ml.results import EVERY, comparable
from prsight.views import ml_words as words
from prsight.views.panel import Panel, Scope, view

_CURVES = {
    "ml": "ML-PRS, with covariates",
    "standard": "PRS and covariates",
    "covariates": "Covariates alone",
    "prs_alone": "PRS alone",
    "e4_alone": "ε4 alone",
}


@view("ml-people", "People in the ML comparison")
def cohort(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    rows = comparison.demographics
    counts, rounding = scope.counts.beside([*rows["n"], *rows["count"], *(rows["n"] - rows["count"])])
    cells = rows.assign(cell=[_cell(counts, row) for _, row in rows.iterrows()])
    table = cells.pivot(index="characteristic", columns="cohort", values="cell").rename_axis(columns=None)
    table = table.loc[rows["characteristic"].unique(), rows["cohort"].unique()].fillna("")
    answer = (
        f"{counts.text(comparison.people)} people are in the comparison for "
        f"{words.predicted_thing(comparison.settings.outcome)}."
    )
    return Panel(
        words.for_everyone(scope, answer),
        table=table.reset_index(names="Characteristic", allow_duplicates=True),
        caption="At each person’s first visit with the outcome: mean (SD) and range, or number (share).",
        notes=[*comparison.notes, *rounding, *(comparison.exclusions or ["Nobody is left out."])],
    )


def _cell(counts: Counts, row: pd.Series) -> str:
    people, marked = row["n"], row["count"]
    if counts.is_small(people) or row["characteristic"] == "People":
        return counts.text(people)
    if pd.notna(marked):
        if counts.is_small(people - marked):
            return f"all but {counts.text(people - marked)}"
        share = counts.share(marked, people)
        return counts.text(marked) + (f" ({share:.1%})" if pd.notna(share) else "")
    digits = 0 if abs(row["mean"]) >= 1000 else 1 if abs(row["mean"]) >= 10 else 2
    average = counts.mean(row["mean"], people, of=[row["min"], row["max"]])
    mean, sd, low, high = (
        f"{value:,.{digits}f}".replace("-", "−") for value in (average, row["sd"], row["min"], row["max"])
    )
    # A minimum or maximum is one person's value, and is not kept once someone has left the study.
    return f"{mean} ({sd})" if counts.min_cell or pd.isna(row["min"]) else f"{mean} ({sd}); {low} to {high}"


@view("ml-panel", "How the data sets are made")
def flow(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    layout, panel = comparison.layout, comparison.settings.panel
    datasets = {name: DATASETS[name] for name in available_datasets(layout)}
    origin = "published Alzheimer variants" if panel == BUNDLED else f"variants of the {score_label(panel)}"
    names = {"name": "Variant", "variant_id": "ID", "effect_allele": "Effect allele", "weight": "PRS weight"}
    notes = []
    if panel == BUNDLED:
        notes.append(
            "The panel is a reconstruction of the paper’s: APOE, and the common variants of largest effect."
        )
    if layout.has_apoe and layout.encoding == "quadratic":
        notes.append("The quadratic encoding is a reconstruction that keeps all six dosage pairs apart.")
    return Panel(
        f"{len(layout.variants)} {origin} make {len(datasets)} data sets, which share the "
        "same people and splits.",
        flow_figure(layout, datasets, int(scope.counts.rounded(comparison.people))),
        comparison.panel[list(names)].rename(columns=names),
        f"Every data set also has the covariates: {', '.join(layout.covariates) or 'none'}.",
        [*notes, *comparison.notes],
    )


@view("ml-by-dataset", "Performance by data set")
def by_dataset(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    results, metric = comparison.results, comparison.results.papers_metric
    if PRS not in comparison.arms:
        raise NotApplicable(
            "These classifiers met the genotypes only. Add logistic regression to compare data sets."
        )
    scores = comparable(results.scores).set_index("split")
    best = scores.groupby("model")["inner"].mean().idxmax()
    samples = {EVERY: scores, best: scores[scores["model"] == best]}
    titles = {EVERY: "All models", best: f"Best model: {words.model_label(comparison, best)}"}
    panels: dict[str, list[Spread]] = {title: [] for title in titles.values()}
    rows = []
    for model, sample in samples.items():
        reference = sample[sample["dataset"] == PRS]
        for dataset, own in sample.groupby("dataset", sort=False):
            colour = ML_COLOUR if dataset in ML_DATASETS else PRS_COLOUR
            text, row = _summary(comparison, own, reference, (dataset, model))
            panels[titles[model]].append(
                Spread(DATASETS[dataset], _by_split(scope.counts, own[metric]), colour, text)
            )
            rows.append({"Models": titles[model], "Data set": DATASETS[dataset]} | row)
    ours, theirs = (samples[best].loc[samples[best]["dataset"] == name, metric] for name in (GENOTYPES, PRS))
    answer = (
        f"{words.model_label(comparison, best)} reaches {METRIC_LABELS[metric]} "
        f"{words.number(ours.mean())} from the "
        f"genotypes and {words.number(theirs.mean())} from the PRS, a difference of "
        f"{words.difference_text(comparison, results.gain(ours, theirs))}."
    )
    figure = spread_figure(panels, METRIC_LABELS[metric])
    caption = (
        _caption(comparison, "the PRS data set") + " The best model is chosen by inner cross-validation."
    )
    return Panel(
        words.for_everyone(scope, answer), figure, pd.DataFrame(rows), caption, words.basis(scope, comparison)
    )


@view("ml-by-model", "Performance by model")
def by_model(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    results, metric = comparison.results, comparison.results.papers_metric
    catalogue, scores = models_for(results.binary), results.scores.set_index("split")
    never = [model for model, (failed, tried, _) in results.failures.items() if failed == tried]
    scores = scores[~scores["model"].isin(never)]
    samples = {
        EVERY: comparable(scores.reset_index()).set_index("split"),
        GENOTYPES: scores[scores["dataset"] == GENOTYPES],
    }
    if samples[EVERY]["model"].nunique() < samples[GENOTYPES]["model"].nunique():
        del samples[EVERY]
    titles = {EVERY: "All data sets", GENOTYPES: "Genotypes only"}
    models = [model for model in catalogue if model in set(scores["model"])]
    panels: dict[str, list[Spread]] = {titles[dataset]: [] for dataset in samples}
    rows = []
    for dataset, sample in samples.items():
        reference = sample[sample["model"] == models[0]]
        for model in models:
            own, spec = sample[sample["model"] == model], catalogue[model]
            text, row = _summary(comparison, own, reference, (dataset, model))
            colour = PRS_COLOUR if spec.linear else ML_COLOUR
            panels[titles[dataset]].append(
                Spread(spec.label, _by_split(scope.counts, own[metric]), colour, text)
            )
            rows.append({"Data sets": titles[dataset], "Model": spec.label, "Linear": spec.linear} | row)
    figure = spread_figure(panels, METRIC_LABELS[metric], sum(catalogue[model].linear for model in models))
    caption = "Linear models are above the dashed line. " + _caption(comparison, "the top row")
    answer = words.for_everyone(scope, _linear_against_rest(comparison, samples[GENOTYPES]))
    return Panel(answer, figure, pd.DataFrame(rows), caption, words.basis(scope, comparison))


def _by_split(counts: Counts, values: pd.Series) -> Floats:
    """In full, one split's AUC is a fraction of its cases times its controls."""
    return np.asarray(values.round(3) if counts.are_rounded else values)


def _linear_against_rest(comparison: Comparison, scores: pd.DataFrame) -> str:
    results = comparison.results
    values, label = scores[results.papers_metric], METRIC_LABELS[results.papers_metric]
    is_linear = scores["model"].map(lambda model: models_for(results.binary)[model].linear)
    if is_linear.nunique() == 1:
        kind = "linear" if is_linear.all() else "non-linear"
        return (
            f"Only {kind} models were run; on the genotypes they average {label} "
            f"{words.number(values.mean())}."
        )
    rest, linear = values[~is_linear], values[is_linear]
    return (
        f"On the genotypes, non-linear models average {label} {words.number(rest.mean())} and linear ones "
        f"{words.number(linear.mean())}, a difference of "
        f"{words.difference_text(comparison, results.gain(rest, linear))}."
    )


def _summary(
    comparison: Comparison, own: pd.DataFrame, reference: pd.DataFrame, arm: tuple[str, str]
) -> tuple[str, dict[str, object]]:
    """What to write beside a box, and its row of the table."""
    results, metric = comparison.results, comparison.results.papers_metric
    row: dict[str, object] = {label: own[name].mean() for name, label in METRIC_LABELS.items() if name in own}
    row["Splits"] = own[metric].dropna().index.nunique()
    if not results.protocol.corrected_tests:
        row["Shapiro-Wilk p"] = results.normality.get(arm)
    if own.equals(reference):
        return "", row
    gain = results.gain(own[metric], reference[metric])
    row |= {"Difference": gain.value, "95% CI low": gain.low, "95% CI high": gain.high, "p": gain.p}
    return words.number(gain.value, "+") if results.protocol.corrected_tests else stars(gain.p), row


def _caption(comparison: Comparison, reference: str) -> str:
    meaning = words.METRIC_MEANINGS[comparison.results.papers_metric]
    return (
        f"{meaning} Boxes span the splits; at the right, each against {reference}. "
        f"{words.difference_meaning(comparison)}"
    )


def _mean_curve(counts: Counts, by_split: Floats, cases: float) -> Floats:
    """A sensitivity is a share of the cases, so it moves in steps of their rounded count."""
    curve = by_split.mean(axis=0)
    return np.array(
        [counts.rounded(share * cases) / cases for share in curve] if counts.are_rounded else curve
    )


@view("roc", "ROC curves")
def roc(scope: Scope, *, outcome: str | None = None) -> Panel:
    comparison = words.shown(scope, outcome)
    results, thing = comparison.results, words.predicted_thing(comparison.settings.outcome)
    if not results.curves:
        raise NotApplicable(f"ROC curves need an outcome of yes or no, and {thing} is not one.")
    counts = scope.counts
    cases = counts.rounded(max(results.predictions["observed"].sum(), counts.min_cell))
    aucs = {name: results.curves[name][0].mean() for name in _CURVES if name in results.curves}
    curves = {
        name: (f"{_CURVES[name]}: AUC {aucs[name]:.3f}", _mean_curve(counts, results.curves[name][1], cases))
        for name in aucs
    }
    answer = (
        f"ML-PRS predicts {thing} with AUC {aucs['ml']:.3f}, against {aucs['prs_alone']:.3f} "
        f"for the PRS alone and {aucs['standard']:.3f} for the PRS with the same covariates."
    )
    table = pd.DataFrame({"False-positive rate": FALSE_POSITIVE_RATES} | dict(curves.values()))
    caption = (
        f"Mean curves over the splits. {words.METRIC_MEANINGS['auc']} ML-PRS is given "
        "covariates such as age, so its fair rival is the PRS with covariates."
    )
    if counts.are_rounded:
        caption += f" Sensitivity moves in steps of {counts.min_cell} of the {cases:,.0f} held-out cases."
    return Panel(
        words.for_everyone(scope, answer), roc_figure(curves), table, caption, words.basis(scope, comparison)
    )
