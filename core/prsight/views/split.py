"""Who builds the scores and who judges them: before a run, and after it."""

from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.cohort import USUAL, describe
from prsight.analyses.training.plan import plan_training
from prsight.analyses.training.results import settings_for, shown_run
from prsight.endophenotype.split import SPLITS
from prsight.exclusions import Exclusion
from prsight.figures import training as figures
from prsight.labels import format_threshold
from prsight.views.cohort import characteristics
from prsight.views.panel import Panel, Scope, view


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
    groups = {split.capitalize(): (used["split"] == split).to_numpy() for split in SPLITS}
    described = describe(used[list(USUAL)], {"All": np.ones(len(used), dtype=bool), **groups})
    table, rounding = characteristics(scope.counts, described)
    training, validation, test = table.iloc[0, 2:]
    answer = f"{training} people trained the scores, {validation} chose the threshold, and {test} test them."
    caption = "People with all markers at one visit go 80/20 to training and validation, by diagnosis."
    caption += " No family is in two sets." * run.record.details["families_kept"]
    return Panel(answer, None, table, caption, [*run.notes, *rounding, *_left_out(people[~is_used])])


def _left_out(people: pd.DataFrame) -> list[Exclusion]:
    is_genotyped = people["sample_index"].notna()
    reasons = {
        "without usable genotypes": (~is_genotyped).sum(),
        "who lack a marker but are related to a training or validation person": is_genotyped.sum(),
    }
    return [Exclusion(reason, int(count)) for reason, count in reasons.items() if count]
