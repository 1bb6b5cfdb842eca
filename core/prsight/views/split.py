"""Who builds the scores and who judges them: before a run, and after it."""

from typing import Any

import pandas as pd

from prsight.analyses.training.plan import plan_training
from prsight.analyses.training.results import settings_for, shown_run
from prsight.endophenotype.split import SPLITS
from prsight.exclusions import Exclusion
from prsight.figures import training as figures
from prsight.labels import apoe_label, format_threshold
from prsight.schema import DIAGNOSES
from prsight.views.panel import Panel, Scope, view

_NUMBERS = {"baseline_age": "Baseline age", "education": "Education"}
_CATEGORIES = {
    "sex": "Sex",
    "apoe": "APOE",
    "baseline_diagnosis": "Baseline diagnosis",
    "last_diagnosis": "Final diagnosis",
}


@view("training-outlook", "What this sample can detect")
def outlook(scope: Scope, **options: Any) -> Panel:
    """`options` are those of `train`."""
    settings = settings_for(scope.study, {"protocol": scope.selection.protocol, **options})
    plan = plan_training(scope.study, settings)
    strictest = plan.outlook.set_index("threshold").loc[min(settings.thresholds)]
    loosest = plan.outlook.set_index("threshold").loc[max(settings.thresholds)]
    answer = (
        f"A scan of {plan.n_scanned:,} people can find a variant that explains "
        f"{strictest['detectable_r2']:.1%} of a component at p ≤ {format_threshold(strictest.name)}. "
        f"At {format_threshold(loosest.name)}, expect about {loosest['false_hits']:,.0f} false hits."
    )
    caption = (
        f"The share of variance that gives 80% power, and the chance hits for each component among "
        f"{plan.n_variants:,} variants, before clumping. {plan.n_training:,} people would train the scores, "
        f"{plan.n_validation:,} choose the threshold, and {plan.n_test:,} test them."
    )
    names = {"threshold": "p-threshold", "detectable_r2": "Detectable share", "false_hits": "False hits"}
    return Panel(answer, figures.outlook(plan.outlook), plan.outlook.rename(columns=names), caption)


@view("training-people", "The cohort by split")
def cohort(scope: Scope) -> Panel:
    run = shown_run(scope.study, scope.selection)
    people = scope.study.participants.merge(run.table("roles"), on="participant_id")
    is_used = people["complete"] | ((people["split"] == "test") & people["sample_index"].notna())
    used = people[is_used]
    groups = {"All": used, **{split.capitalize(): used[used["split"] == split] for split in SPLITS}}

    rows = {"People": [scope.count(len(group)) for group in groups.values()]}
    for column, label in _NUMBERS.items():
        if used[column].notna().any():
            rows[f"{label}, mean (SD)"] = [_mean(scope, group[column]) for group in groups.values()]
    if not scope.min_cell and used["baseline_age"].notna().any():
        ages = [group["baseline_age"].dropna() for group in groups.values()]
        rows["Baseline age, range"] = [
            f"{age.min():.0f} to {age.max():.0f}" if len(age) else "" for age in ages
        ]
    for column, label in _CATEGORIES.items():
        if used[column].notna().any():
            rows |= _category_rows(scope, label, {name: group[column] for name, group in groups.items()})
    table = pd.DataFrame(rows, index=list(groups)).T.rename_axis("Characteristic").reset_index()

    training, validation, test = rows["People"][1:]
    answer = f"{training} people trained the scores, {validation} chose the threshold, and {test} test them."
    caption = "People with all markers at one visit go 80/20 to training and validation, by diagnosis."
    caption += " No family is in two sets." * run.record.details["families_kept"]
    return Panel(answer, None, table, caption, [*run.notes, *_left_out(people[~is_used])])


def _mean(scope: Scope, values: pd.Series) -> str:
    return f"{values.mean():.1f} ({values.std():.1f})" if values.count() >= max(2, scope.min_cell) else ""


def _category_rows(scope: Scope, label: str, groups: dict[str, pd.Series]) -> dict[str, list[str]]:
    counts = pd.DataFrame({name: values.fillna("unknown").value_counts() for name, values in groups.items()})
    order = [*DIAGNOSES, *sorted(counts.index)]
    counts = counts.fillna(0).astype(int).sort_index(key=lambda levels: levels.map(order.index))
    hidden = counts.map(scope.is_small).any(axis=1)
    if hidden.sum() == 1 and len(counts) > 1:  # One hidden row could be worked out from the totals.
        hidden[counts.loc[~hidden, "All"].idxmin()] = True
    shares = counts / counts.sum().clip(lower=1)
    rows = {}
    for level in counts.index:
        cells = [f"{counts.at[level, name]:,} ({shares.at[level, name]:.0%})" for name in groups]
        name = apoe_label(level) if label == "APOE" and level != "unknown" else level
        rows[f"{label}: {name}"] = ["withheld"] * len(cells) if hidden[level] else cells
    return rows


def _left_out(people: pd.DataFrame) -> list[Exclusion]:
    is_genotyped = people["sample_index"].notna()
    reasons = {
        "without usable genotypes": (~is_genotyped).sum(),
        "who lack a marker but are related to a training or validation person": is_genotyped.sum(),
    }
    return [Exclusion(reason, int(count)) for reason, count in reasons.items() if count]
