"""One split of the comparison: tune what is still missing, then judge every arm on the test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prsight.errors import NotEstimable
from prsight.ml.cohort import E4, Cohort, Floats, Mask
from prsight.ml.datasets import CONTROL, ML_DATASETS, PRS, features
from prsight.ml.fits import Fit, best_of
from prsight.ml.ladder import STEPS, linear_steps, step_features
from prsight.ml.learners.problem import FitFailure
from prsight.ml.learners.registry import plain_linear, predict
from prsight.ml.metrics import all_metrics, metric_names, roc_curve
from prsight.ml.plan import Arms, without_stack
from prsight.ml.results import SplitResult
from prsight.ml.search import tune, with_stacks
from prsight.ml.splits import Split, make_split

SMALLEST_GROUP = 10  # test people in one split


@dataclass(frozen=True)
class SplitPlan:
    """What all splits share. `groups` are the sets of people in whom the ladder is judged."""

    cohort: Cohort
    arms: Arms
    groups: dict[str, Mask]
    flexible: bool
    seed: int


@dataclass(frozen=True)
class SplitTask:
    """Fit those of `arms` that are not among the `known` fits."""

    index: int
    arms: Arms
    known: tuple[Fit, ...] = ()


def run_split(plan: SplitPlan, task: SplitTask) -> tuple[tuple[Fit, ...], SplitResult]:
    """The fits that are new, and the split's result from all that the plan has so far."""
    cohort = plan.cohort
    split = make_split(cohort, plan.seed, task.index)
    done = {(fit.dataset, fit.model) for fit in task.known}
    new: list[Fit] = []
    for dataset, models in task.arms.items():
        if missing := [model for model in without_stack(models) if (dataset, model) not in done]:
            new += tune(cohort, dataset, missing, split, cohort.inputs[split.test])
    fits = with_stacks(cohort, split, plan.arms, [*task.known, *new])
    return tuple(new), _judge(plan, task.index, split, fits)


def _judge(plan: SplitPlan, index: int, split: Split, fits: list[Fit]) -> SplitResult:
    cohort = plan.cohort
    observed = cohort.outcome[split.test]
    best = best_of([fit for fit in fits if fit.dataset in ML_DATASETS])
    predicted = _linear_predictions(plan, split)
    predicted["ml"] = best.predicted
    predicted["control"] = best_of([fit for fit in fits if fit.dataset == CONTROL]).predicted
    missing = dict.fromkeys(metric_names(cohort.binary), np.nan)
    scores = [
        {"split": index, "dataset": fit.dataset, "model": fit.model, "inner": fit.inner, "best": fit is best}
        | (missing if fit.failure else all_metrics(observed, fit.predicted, cohort.binary))
        | {"failure": fit.failure}
        for fit in fits
    ]
    reference = predicted["prs" if plan.flexible else "standard"]
    steps = _step_scores(plan, index, split, predicted)
    curves = _curves(cohort, split, predicted) if cohort.binary and np.ptp(observed) else {}
    return SplitResult(index, split.test, scores, steps, curves, reference, best.predicted)


def _linear_predictions(plan: SplitPlan, split: Split) -> dict[str, Floats]:
    """The ladder's lower steps, and the paper's standard model: covariates and the PRS."""
    cohort = plan.cohort
    train, test = cohort.inputs[split.train], cohort.inputs[split.test]
    columns = {"standard": [features(cohort.layout, PRS, rows, train) for rows in (train, test)]}
    for step in linear_steps(cohort.layout):
        columns[step] = [
            step_features(cohort.layout, step, rows, train, plan.flexible) for rows in (train, test)
        ]
    predicted = {}
    for step, (x, new) in columns.items():
        try:
            predicted[step] = predict(plain_linear(x, cohort.outcome[split.train], cohort.binary), new)[0]
        except FitFailure as failure:
            model = "Logistic regression" if cohort.binary else "Least squares"
            name = STEPS.get(step, "Covariates and the PRS")
            raise NotEstimable(
                f"{model} failed in the ladder’s step “{name}” because {failure}."
            ) from failure
    return predicted


def _step_scores(
    plan: SplitPlan, index: int, split: Split, predicted: dict[str, Floats]
) -> list[dict[str, Any]]:
    observed = plan.cohort.outcome[split.test]
    rows = []
    for group, members in plan.groups.items():
        inside = members[split.test]
        if inside.sum() < SMALLEST_GROUP and not inside.all():
            continue
        for step, values in predicted.items():
            metrics = all_metrics(observed[inside], values[inside], plan.cohort.binary)
            rows.append({"split": index, "group": group, "step": step} | metrics)
    return rows


def _curves(cohort: Cohort, split: Split, predicted: dict[str, Floats]) -> dict[str, tuple[float, Floats]]:
    layout, test = cohort.layout, cohort.inputs[split.test]
    rankings = {name: predicted[name] for name in ("ml", "standard", "covariates")}
    rankings["prs_alone"] = layout.prs(test, layout.variants)
    if layout.has_apoe:
        rankings["e4_alone"] = layout.column(test, E4)
    observed = cohort.outcome[split.test]
    return {
        name: (all_metrics(observed, values, binary=True)["auc"], roc_curve(observed, values))
        for name, values in rankings.items()
    }
