"""Runs a comparison's splits, checkpointing each one and publishing results as they come."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import tee

import pandas as pd

from prsight.analyses.ml.comparison import Comparison
from prsight.analyses.ml.demographics import demographics
from prsight.analyses.ml.inputs import Assembled, judged_groups
from prsight.analyses.ml.settings import ComparisonSettings
from prsight.analyses.ml.stored import FIRST_SPLITS, unfinished
from prsight.analyses.outcome import outcome_name
from prsight.ml.catalogue import KNN_PEOPLE, SVM_PEOPLE, models_for
from prsight.ml.comparison import SplitPlan, SplitTask, run_split
from prsight.ml.datasets import GENOTYPES, GENOTYPES_INTERACTIONS
from prsight.ml.fits import Fit, best_of
from prsight.ml.plan import Arms, quick_part
from prsight.ml.results import Results, SplitResult, gather
from prsight.parallel import map_tasks
from prsight.progress import Progress
from prsight.protocols import protocol_named
from prsight.study.files import to_json
from prsight.study.results import cached
from prsight.study.store import Study

PUBLISH_SECONDS = 1.0
QUICK_SHARE = 0.3  # of a split's time, for the progress bar


@cached(scores=False, durable=True)
def split_fits(study: Study, cohort: str, seed: int, index: int) -> tuple[Fit, ...]:
    """Every model tuned so far on one split. `cohort` is the digest of the assembled inputs."""
    return ()


def known_fits(study: Study, assembled: Assembled, seed: int, index: int) -> tuple[Fit, ...]:
    return split_fits.peek(study, assembled.digest, seed, index) or ()


def _best_fits(index: int, arms: Arms, fits: Sequence[Fit]) -> list[tuple[int, str, str, str]]:
    """For each data set, the model and setting that inner cross-validation liked best."""
    rows, by_arm = [], {(fit.dataset, fit.model): fit for fit in fits if not fit.failure}
    for dataset in (GENOTYPES, GENOTYPES_INTERACTIONS):
        if own := [by_arm[dataset, model] for model in arms.get(dataset, ()) if (dataset, model) in by_arm]:
            rows.append((index, dataset, best_of(own).model, to_json(best_of(own).setting)))
    return rows


def run_comparison(
    study: Study,
    name: str,
    settings: ComparisonSettings,
    assembled: Assembled,
    arms: Arms,
    splits: int,
    progress: Progress,
) -> tuple[Comparison, pd.DataFrame]:
    """Also returns each split's best fits. Linear models and XGBoost go first: on ten splits, then all."""
    protocol, people = protocol_named(settings.protocol), assembled.sample.people
    plan = SplitPlan(assembled.cohort, arms, judged_groups(people), protocol.ml_ladder, settings.seed)
    describe = partial(
        Comparison,
        name=name,
        settings=settings,
        arms=arms,
        splits_wanted=splits,
        layout=assembled.cohort.layout,
        panel=assembled.panel,
        exclusions=assembled.sample.exclusions,
        demographics=demographics(people, settings.outcome, assembled.cohort.binary),
        groups=pd.DataFrame(plan.groups, people.index),
        sizes={group: int(members.sum()) for group, members in plan.groups.items()},
    )
    results: dict[int, SplitResult] = {}

    def publish() -> Comparison:
        finished = sum(len(result.scores) == sum(map(len, arms.values())) for result in results.values())
        gathered = gather(plan.cohort, protocol, list(results.values()))
        notes = (*assembled.sample.remarks, *_sampling_notes(plan), *_failure_notes(gathered))
        comparison = describe(splits_finished=finished, results=gathered, notes=notes)
        unfinished.put(comparison, study, name, settings.protocol, settings.outcome)
        return comparison

    due, best = 0.0, {}
    for result, fits, is_new, done, message in _run_stages(study, assembled, plan, splits):
        results[result.index], best[result.index] = result, _best_fits(result.index, arms, fits)
        # Replaying checkpoints publishes nothing, so a resumed run never shows less than it did before.
        if is_new and (started := time.monotonic()) >= due:
            publish()
            due = started + max(PUBLISH_SECONDS, 20 * (time.monotonic() - started))
        progress(done, f"{outcome_name(settings.outcome)}, {message}")
    rows = [row for of_split in best.values() for row in of_split]
    return publish(), pd.DataFrame(rows, columns=["split", "dataset", "model", "setting"])


def _run_stages(
    study: Study, assembled: Assembled, plan: SplitPlan, splits: int
) -> Iterator[tuple[SplitResult, tuple[Fit, ...], bool, float, str]]:
    quick = quick_part(plan.arms)
    everything = ("all models", plan.arms, range(splits), True)
    stages = [everything]
    if quick:
        # Threads start at once; processes pay for their start only over a longer run.
        first, rest = range(min(splits, FIRST_SPLITS)), range(FIRST_SPLITS, splits)
        stages = [("quick models", quick, first, False), ("quick models", quick, rest, True)]
        stages += [everything] if quick != plan.arms else []
    quick_share = 1.0 if quick == plan.arms else QUICK_SHARE * bool(quick)
    done = 0.0
    for name, arms, indices, processes in stages:
        sent, tasks = tee(
            SplitTask(index, arms, known_fits(study, assembled, plan.seed, index)) for index in indices
        )
        for (new, result), task in zip(
            map_tasks(partial(run_split, plan), sent, processes=processes), tasks, strict=True
        ):
            fits = task.known + new
            if new:
                split_fits.put(fits, study, assembled.digest, plan.seed, result.index)
            done += (quick_share if arms is quick else 1 - quick_share) / splits
            yield result, fits, bool(new), done, f"{name}, split {result.index + 1} of {splits}"


def _sampling_notes(plan: SplitPlan) -> tuple[str, ...]:
    training = 0.8 * len(plan.cohort.outcome)
    used = {model for models in plan.arms.values() for model in models}
    return tuple(
        f"{models_for(True)[model].label}: trained on a random {limit:,} of the training people."
        for model, limit in (("svm", SVM_PEOPLE), ("knn", KNN_PEOPLE))
        if model in used and training > limit
    )


def _failure_notes(results: Results) -> list[str]:
    return [
        f"{models_for(results.binary)[model].label} could not be fitted in {failed} of {tried} tries, "
        f"which are left out: {why}."
        for model, (failed, tried, why) in results.failures.items()
    ]
