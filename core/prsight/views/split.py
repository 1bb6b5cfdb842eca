"""Who builds the scores and who judges them: before a run, and after it."""

from typing import Any

import pandas as pd

from prsight.analyses.training.plan import plan_training
from prsight.analyses.training.results import settings_for, shown_run
from prsight.counts import Counts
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
    plan = plan_training(scope.study, settings, scope.counts)
    scanned, training, validation, test = map(
        scope.counts.text, (plan.n_scanned, plan.n_training, plan.n_validation, plan.n_test)
    )
    strictest = plan.outlook.set_index("threshold").loc[min(settings.thresholds)]
    loosest = plan.outlook.set_index("threshold").loc[max(settings.thresholds)]
    answer = (
        f"A scan of {scanned} people can find a variant that explains "
        f"{strictest['detectable_r2']:.1%} of a component at p ≤ {format_threshold(strictest.name)}. "
        f"At {format_threshold(loosest.name)}, expect about {loosest['false_hits']:,.0f} false hits."
    )
    caption = (
        f"The share of variance that gives 80% power, and the chance hits for each component among "
        f"{plan.n_variants:,} variants, before clumping. {training} people would train the scores, "
        f"{validation} choose the threshold, and {test} test them."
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

    rows = {"People": [scope.counts.text(len(group)) for group in groups.values()]}
    notes = list(run.notes)
    for column, label in _NUMBERS.items():
        if used[column].notna().any():
            rows[f"{label}, mean (SD)"] = [_mean(scope.counts, group[column]) for group in groups.values()]
    if not scope.min_cell and used["baseline_age"].notna().any():
        ages = [group["baseline_age"].dropna() for group in groups.values()]
        rows["Baseline age, range"] = [
            f"{age.min():.0f} to {age.max():.0f}" if len(age) else "" for age in ages
        ]
    for column, label in _CATEGORIES.items():
        if used[column].notna().any():
            tally = _tally({name: group[column] for name, group in groups.items()})
            counts, rounding = scope.counts.beside(tally.to_numpy().ravel())
            rows |= _category_rows(counts, label, tally)
            notes += rounding
    table = pd.DataFrame(rows, index=list(groups)).T.rename_axis("Characteristic").reset_index()

    training, validation, test = rows["People"][1:]
    answer = f"{training} people trained the scores, {validation} chose the threshold, and {test} test them."
    caption = "People with all markers at one visit go 80/20 to training and validation, by diagnosis."
    caption += " No family is in two sets." * run.record.details["families_kept"]
    return Panel(answer, None, table, caption, [*notes, *_left_out(people[~is_used])])


def _mean(counts: Counts, values: pd.Series) -> str:
    if values.count() < max(2, counts.min_cell):
        return ""
    return f"{counts.mean(values.mean(), values.count(), of=values):.1f} ({values.std():.1f})"


def _tally(groups: dict[str, pd.Series]) -> pd.DataFrame:
    tally = pd.DataFrame({name: values.fillna("unknown").value_counts() for name, values in groups.items()})
    order = [*DIAGNOSES, *sorted(tally.index)]
    return tally.fillna(0).astype(int).sort_index(key=lambda levels: levels.map(order.index))


def _category_rows(counts: Counts, label: str, tally: pd.DataFrame) -> dict[str, list[str]]:
    def cell(count: int, total: int) -> str:
        share = counts.share(count, total) if total else 0
        return counts.text(count) + (f" ({share:.0%})" if pd.notna(share) else "")

    rows = {}
    for level, row in tally.iterrows():
        name = apoe_label(level) if label == "APOE" and level != "unknown" else level
        rows[f"{label}: {name}"] = list(map(cell, row, tally.sum()))
    return rows


def _left_out(people: pd.DataFrame) -> list[Exclusion]:
    is_genotyped = people["sample_index"].notna()
    reasons = {
        "without usable genotypes": (~is_genotyped).sum(),
        "who lack a marker but are related to a training or validation person": is_genotyped.sum(),
    }
    return [Exclusion(reason, int(count)) for reason, count in reasons.items() if count]
