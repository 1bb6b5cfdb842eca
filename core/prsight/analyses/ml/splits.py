"""Runs a comparison's splits, checkpointing each one and publishing results as they come."""

import time
from collections.abc import Iterator
from functools import partial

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


def best_fits(study: Study, assembled: Assembled, comparison: Comparison) -> pd.DataFrame:
    """For each split and data set, the model and setting that inner cross-validation liked best."""
    rows = []
    for index in range(comparison.results.splits):
        known = {
            (fit.dataset, fit.model): fit
            for fit in known_fits(study, assembled, comparison.settings.seed, index)
        }
        for dataset in (GENOTYPES, GENOTYPES_INTERACTIONS):
            fits = [
                known[dataset, model]
                for model in comparison.arms.get(dataset, ())
                if (dataset, model) in known
            ]
            if fits := [fit for fit in fits if not fit.failure]:
                best = best_of(fits)
                rows.append((index, dataset, best.model, to_json(best.setting)))
    return pd.DataFrame(rows, columns=["split", "dataset", "model", "setting"])


def run_comparison(
    study: Study,
    name: str,
    settings: ComparisonSettings,
    assembled: Assembled,
    arms: Arms,
    splits: int,
    progress: Progress,
) -> Comparison:
    """Linear models and XGBoost go first, on ten splits and then on the rest; the other models follow."""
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
    )
    results: dict[int, SplitResult] = {}

    def publish() -> Comparison:
        finished = sum(len(result.scores) == sum(map(len, arms.values())) for result in results.values())
        gathered = gather(plan.cohort, protocol, list(results.values()))
        notes = (*assembled.sample.remarks, *_sampling_notes(plan), *_failure_notes(gathered))
        comparison = describe(splits_finished=finished, results=gathered, notes=notes)
        unfinished.put(comparison, study, name, settings.protocol, settings.outcome)
        return comparison

    due = 0.0
    for result, is_new, done, message in _run_stages(study, assembled, plan, splits):
        results[result.index] = result
        # Replaying checkpoints publishes nothing, so a resumed run never shows less than it did before.
        if is_new and (started := time.monotonic()) >= due:
            publish()
            due = started + max(PUBLISH_SECONDS, 20 * (time.monotonic() - started))
        progress(done, f"{outcome_name(settings.outcome)}, {message}")
    return publish()


def _run_stages(
    study: Study, assembled: Assembled, plan: SplitPlan, splits: int
) -> Iterator[tuple[SplitResult, bool, float, str]]:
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
        tasks = (SplitTask(index, arms, known_fits(study, assembled, plan.seed, index)) for index in indices)
        for new, result in map_tasks(partial(run_split, plan), tasks, processes=processes):
            if new:
                split_fits.put(
                    known_fits(study, assembled, plan.seed, result.index) + new,
                    study,
                    assembled.digest,
                    plan.seed,
                    result.index,
                )
            done += (quick_share if arms is quick else 1 - quick_share) / splits
            yield result, bool(new), done, f"{name}, split {result.index + 1} of {splits}"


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
