"""What drives ML-PRS: importances, SHAP values and formal tests of interaction."""

import numpy as np
import pandas as pd

from prsight.analyses.ml.explain import Explanation, person_shap, stored_explanation
from prsight.analyses.ml.importance import importance_of
from prsight.analyses.selection import in_subset
from prsight.errors import InputError, NotApplicable, NotEstimable
from prsight.figures import ml_explanations as figures
from prsight.figures.forest import ForestRow, forest
from prsight.figures.ml_performance import ML_COLOUR
from prsight.figures.style import NEUTRAL
from prsight.labels import format_p
from prsight.ml.cohort import E4
from prsight.ml.datasets import DATASETS, GENOTYPES, GENOTYPES_INTERACTIONS, term_name
from prsight.ml.diagnostics import SMALLEST_BIN, quantile_groups
from prsight.ml.metrics import METRIC_LABELS
from prsight.views import ml_words as words
from prsight.views.panel import Panel, Scope, view

SHOWN = 12
SWARM_PEOPLE = 400
E4_GROUPS = tuple(figures.E4_COLOURS)
_SHAP = (
    "A SHAP value is how far a feature moves one person’s XGBoost prediction, from a model "
    "trained without them."
)


@view("importance", "Feature importance")
def importance(
    scope: Scope, *, outcome: str | None = None, kind: str = "retrain", grouped: bool | None = None
) -> Panel:
    comparison = words.shown(scope, outcome)
    layout, metric = comparison.layout, METRIC_LABELS[comparison.results.papers_metric]
    grouped = comparison.results.protocol.grouped_importance if grouped is None else grouped
    table = importance_of(scope.study, comparison, kind, grouped)
    titles = {GENOTYPES: "Without interaction terms", GENOTYPES_INTERACTIONS: "With ε4 interaction terms"}
    panels = {
        titles[name] if layout.has_apoe else DATASETS[name]: rows.head(SHOWN)
        for name, rows in table.groupby("dataset")
    }
    how = "and the best model is retrained" if kind == "retrain" else "in the test people, with no retraining"
    unit = (
        "A variant is shuffled with all terms made from it." if grouped else "Each column is shuffled alone."
    )
    caption = (
        f"The fall in held-out {metric} when a feature is shuffled {how}, over "
        f"{words.splits_text(table['splits'].max())}. "
        f"{unit} Covariates are grey, variants blue and interaction terms purple. Lines are 95% intervals."
    )
    answer = _importance_answer(
        table, layout.names, metric, words.predicted_thing(comparison.settings.outcome)
    )
    table["dataset"] = table["dataset"].map(DATASETS)
    table["usual_model"] = [words.model_label(comparison, model) for model in table["usual_model"]]
    table.columns = [
        "Data set",
        "Feature",
        f"Fall in {metric}",
        "95% CI low",
        "95% CI high",
        "Splits",
        "Usual model",
    ]
    figure = figures.importance_figure(panels, layout, f"Fall in {metric}")
    return Panel(words.for_everyone(scope, answer), figure, table, caption, comparison.notes)


def _importance_answer(table: pd.DataFrame, inputs: tuple[str, ...], metric: str, thing: str) -> str:
    plain = table[table["dataset"] == GENOTYPES]
    clear = plain[(plain["ci_low"] > 0).cummin()].head(3)
    if clear.empty:
        return f"For {thing}, {plain['feature'].iloc[0]} ranks first, but its interval does not exclude 0."
    leaders = [f"{row.feature} ({words.number(row.mean)})" for row in clear.itertuples()]
    named = " and ".join(filter(None, [", ".join(leaders[:-1]), leaders[-1]]))
    answer = f"For {thing}, {metric} falls most without {named}"
    terms = table[~table["feature"].isin(inputs)]
    if terms.empty:
        return f"{answer}."
    if (top := terms.iloc[0])["ci_low"] > 0:
        return f"{answer}; {top['feature']} leads the interaction terms ({words.number(top['mean'])})."
    return f"{answer}; {top['feature']} leads the interaction terms, but its interval does not exclude 0."


def _selected(scope: Scope, explanation: Explanation) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The selected people's inputs and SHAP values."""
    people = scope.study.participants.set_index("participant_id")
    inside = in_subset(people, scope.selection).reindex(explanation.values.index, fill_value=False).to_numpy()
    if inside.sum() < SMALLEST_BIN:
        raise NotEstimable("Too few people are in this selection to summarise their SHAP values.")
    return explanation.inputs[inside], explanation.values[inside]


def _in_unit(text: str, unit: str) -> str:
    return f"{text} ({unit})" if unit else text


@view("shap-summary", "SHAP summary")
def shap_summary(scope: Scope, *, outcome: str | None = None) -> Panel:
    explanation = stored_explanation(scope.study, scope.selection, outcome)
    inputs, values = _selected(scope, explanation)
    sizes = values.abs().mean().astype(float).sort_values(ascending=False)
    top, label = sizes.index[:SHOWN], _in_unit("Mean absolute SHAP value", explanation.unit)
    if scope.min_cell:
        figure, detail = figures.mean_size_figure(sizes[top], explanation.layout, label), ""
    else:
        rows = np.random.default_rng(0).permutation(len(values))[:SWARM_PEOPLE]
        axis = _in_unit("SHAP value", explanation.unit)
        figure = figures.swarm_figure(values[top].iloc[rows], inputs[top].iloc[rows], axis)
        detail = f" Each row shows the same {len(rows):,} people, picked at random."
    variant = sizes[list(explanation.layout.other_variants)].idxmax()
    size = f"{words.amount(sizes.iloc[0])} {explanation.unit}".strip()
    answer = (
        f"{top[0]} moves predicted {words.predicted_thing(explanation.outcome)} "
        f"most{words.among(scope)}, by {size} on average"
    )
    if variant != top[0]:
        beyond = " beyond APOE" if explanation.layout.has_apoe else ""
        answer += f"; the leading variant{beyond} is {variant} ({words.amount(sizes[variant])})"
    return Panel(
        f"{answer}.",
        figure,
        pd.DataFrame({"Feature": sizes.index, label: sizes.to_numpy()}),
        _SHAP + detail,
        explanation.notes,
    )


def telling_feature(explanation: Explanation) -> str:
    """The variant that interacts most with ε4 or, without APOE, the one that matters most."""
    sizes = explanation.pairs[E4] if explanation.layout.has_apoe else explanation.values.abs().mean()
    return str(sizes[list(explanation.layout.other_variants)].idxmax())


@view("shap-dependence", "SHAP dependence")
def shap_dependence(scope: Scope, *, outcome: str | None = None, feature: str | None = None) -> Panel:
    explanation = stored_explanation(scope.study, scope.selection, outcome)
    layout, feature = explanation.layout, feature or telling_feature(explanation)
    if feature not in layout.names:
        raise InputError(f"The model has no feature '{feature}'. It has {', '.join(layout.names)}.")
    inputs, values = _selected(scope, explanation)
    is_variant, own = feature in layout.variants, inputs[feature].astype(float)
    counted = is_variant or bool(own.isin([0, 1]).all())
    people = pd.DataFrame({"value": own.round() if counted else own, "shap": values[feature].astype(float)})
    people["bin"] = people["value"] if counted else quantile_groups(own.to_numpy(), 12)
    by_e4 = layout.has_apoe and feature != E4
    people["group"] = inputs[E4].map(dict(enumerate(E4_GROUPS))) if by_e4 else "Everyone"
    cells = people.groupby(["group", "bin"])
    table = cells.agg(value=("value", "mean"), n=("shap", "size"), mean=("shap", "mean"))
    table = table.assign(low=cells["shap"].quantile(0.1), high=cells["shap"].quantile(0.9)).reset_index()
    table, counts = table[table["n"] >= scope.min_cell].drop(columns="bin"), scope.counts
    table["n"] = table.groupby("group")["n"].transform(counts.evened).map(counts.rounded)
    table["value"] = [counts.mean(row.value, row.n, of=people["value"]) for row in table.itertuples()]
    x = (
        f"{feature}: copies of the effect allele"
        if is_variant
        else {"Sex": "Sex (1 is male)"}.get(feature, feature)
    )
    figure = figures.dependence_figure(table, x, _in_unit("SHAP value", explanation.unit), counted)
    table.columns = ["Group", "Value", "People", "Mean SHAP value", "10th percentile", "90th percentile"]
    caption = (
        f"{_SHAP} Lines are means and bands the middle 80% of people; lines of unlike slope "
        "suggest interaction."
    )
    return Panel(_dependence_answer(explanation, feature, people), figure, table, caption, explanation.notes)


def _dependence_answer(explanation: Explanation, feature: str, people: pd.DataFrame) -> str:
    kinds = people["group"].map({E4_GROUPS[0]: " without ε4", "Everyone": ""}).fillna(" in ε4 carriers")
    slopes = [
        f"{words.amount(rows['shap'].cov(rows['value']) / rows['value'].var(), signed=True)}{kind}"
        for kind, rows in people.groupby(kinds)
        if rows["value"].nunique() > 1 and len(rows) >= SMALLEST_BIN
    ]
    if not slopes:
        return f"{feature} hardly varies among these people."
    step = "copy" if feature in explanation.layout.variants else "unit"
    thing = _in_unit(words.predicted_thing(explanation.outcome), explanation.unit)
    return f"For {thing}, the SHAP value of {feature} changes per {step} by {' and '.join(slopes)}."


@view("shap-interactions", "SHAP interactions")
def shap_interactions(scope: Scope, *, outcome: str | None = None) -> Panel:
    explanation = stored_explanation(scope.study, scope.selection, outcome)
    pairs, variants = explanation.pairs, explanation.layout.variants
    ranked = pairs.where(~np.tri(len(pairs), dtype=bool)).stack().sort_values(ascending=False)
    genetic = ranked[[first in variants and second in variants for first, second in ranked.index]]
    answer = "The model uses no interaction between variants."
    if genetic.any():
        answer = (
            f"The strongest interaction between variants is {' × '.join(genetic.index[0])} "
            f"({words.amount(genetic.iloc[0])})"
        )
        if ranked.index[0] != genetic.index[0]:
            answer += f"; of all pairs it is {' × '.join(ranked.index[0])} ({words.amount(ranked.iloc[0])})"
        answer += "."
    top = pairs.max().nlargest(10).index
    table = ranked.rename_axis(["Feature", "With"]).reset_index(
        name=_in_unit("Mean absolute interaction", explanation.unit)
    )
    caption = (
        "How far each pair of features moves predictions beyond their separate effects, on average. "
        "Trees also fit chance patterns, so confirm a pair with its formal test."
    )
    figure = figures.pairs_figure(pairs.loc[top, top], explanation.unit)
    return Panel(words.for_everyone(scope, answer), figure, table, caption, explanation.notes)


@view("interaction-tests", "Tests of ε4 × variant effects")
def interaction_tests(scope: Scope, *, outcome: str | None = None) -> Panel:
    explanation = stored_explanation(scope.study, scope.selection, outcome)
    if explanation.tests is None:
        raise NotApplicable(
            "These tests are of interactions with APOE ε4, and this study has no APOE genotypes."
        )
    tests = explanation.tests.assign(variant=explanation.tests["variant"].map(term_name))
    tested, thing = tests.dropna(subset="p"), words.predicted_thing(explanation.outcome)
    if tested.empty:
        raise NotEstimable("Too few people carry both ε4 and any one variant for a test.")
    top, found = tested.iloc[0], int((tested["holm"] < 0.05).sum())
    detail = f"{top['variant']} ({words.amount(top['estimate'], signed=True)} {explanation.unit}".strip()
    detail += f", {format_p(top['holm'])} after Holm’s correction)"
    answer = (
        f"None of {len(tested)} interactions with ε4 is significant for {thing}; the nearest is {detail}."
    )
    if found:
        verb = "is" if found == 1 else "are"
        answer = (
            f"{found} of {len(tested)} interactions with ε4 {verb} significant for {thing}, led by {detail}."
        )
    rows = [
        ForestRow(row.variant, row.estimate, row.low, row.high, ML_COLOUR if row.holm < 0.05 else NEUTRAL)
        for row in tests.head(10).itertuples()
    ]
    figure = forest(rows, x=_in_unit("Effect of the product of the two dosages", explanation.unit))
    tests.columns = [
        "Interaction",
        "People with both",
        "Effect",
        "95% CI low",
        "95% CI high",
        "p",
        "Holm’s p",
    ]
    caption = (
        "Each product is added to a linear model of the covariates and all main effects. "
        "Errors are robust and allow for families; intervals are not corrected. "
        "A product that few people carry is not tested."
    )
    table = scope.counts.table(tests, ["People with both"])
    return Panel(
        words.for_everyone(scope, answer),
        figure.update_layout(height=min(380, figure.layout.height)),
        table,
        caption,
        explanation.notes,
    )


@view("participant-shap", "SHAP waterfall", individual=True)
def waterfall(scope: Scope, *, participant_id: str, outcome: str | None = None) -> Panel:
    person = person_shap(scope.study, scope.selection, participant_id, outcome)
    parts = person.contributions
    steps = pd.Series(parts["shap"].to_numpy(), parts["feature"] + parts["value"].map(" = {:,.3g}".format))
    if len(steps) > 10:
        steps = pd.concat(
            [steps.iloc[:9], pd.Series({f"{len(steps) - 9} other features": steps.iloc[9:].sum()})]
        )
    answer = (
        f"{_in_unit(person.outcome, person.unit)}: the model gives this person "
        f"{words.amount(person.prediction)} against {words.amount(person.base)} on average, "
        f"and {parts['feature'].iloc[0]} moves it most."
    )
    figure = figures.waterfall_figure(
        steps, person.base, _in_unit(f"Predicted: {person.outcome}", person.unit)
    )
    table = parts.set_axis(["Feature", "Value", _in_unit("SHAP value", person.unit)], axis=1)
    return Panel(answer, figure, table, f"{_SHAP} It describes the model, not a cause.", person.notes)
