"""Runs a comparison's splits, checkpointing each one and publishing results as they come."""

import time
from collections.abc import Iterator
from functools import partial

from prsight.analyses.ml.cohort import Assembled, judged_groups
from prsight.analyses.ml.demographics import demographics
from prsight.analyses.ml.design import Design
from prsight.analyses.ml.outcomes import outcome_name
from prsight.analyses.ml.results import FIRST_SPLITS, Comparison, stored_comparison
from prsight.ml.catalogue import KNN_PEOPLE, SVM_PEOPLE, models_for
from prsight.ml.comparison import SplitPlan, SplitTask, run_split
from prsight.ml.fits import Fit
from prsight.ml.plan import Arms, quick_part
from prsight.ml.results import SplitResult, gather
from prsight.parallel import map_tasks
from prsight.progress import Progress
from prsight.protocols import protocol_named
from prsight.study.results import cached
from prsight.study.store import Study

PUBLISH_SECONDS = 1.0
QUICK_SHARE = 0.3  # of a split's time, for the progress bar


@cached(version=1, scores=False, durable=True)
def split_fits(study: Study, design: Design, index: int) -> tuple[Fit, ...]:
    """Every model tuned so far on one split. Raise the version when a grid or a learner changes."""
    return ()


def known_fits(study: Study, design: Design, index: int) -> tuple[Fit, ...]:
    return split_fits.peek(study, design, index) or ()


def run_comparison(
    study: Study, design: Design, assembled: Assembled, arms: Arms, splits: int, progress: Progress
) -> Comparison:
    """Linear models and XGBoost go first, on ten splits and then on the rest; the other models follow."""
    protocol = protocol_named(design.protocol)
    plan = SplitPlan(assembled.cohort, arms, judged_groups(assembled.people), protocol.ml_ladder, design.seed)
    describe = partial(
        Comparison,
        design=design,
        arms=arms,
        splits_wanted=splits,
        layout=assembled.cohort.layout,
        panel=assembled.panel,
        left_out=assembled.left_out,
        demographics=demographics(assembled.people, design.outcome, assembled.cohort.binary),
        groups=plan.groups,
        notes=assembled.notes + _sampling_notes(plan),
    )
    results: dict[int, SplitResult] = {}

    def publish() -> Comparison:
        finished = sum(len(result.scores) == sum(map(len, arms.values())) for result in results.values())
        gathered = gather(plan.cohort, protocol, list(results.values()))
        comparison = describe(splits_finished=finished, results=gathered)
        stored_comparison.put(comparison, study, design.outcome, design.protocol)
        return comparison

    due = 0.0
    for result, is_new, done, message in _run_stages(study, design, plan, splits):
        results[result.index] = result
        # Replaying checkpoints publishes nothing, so a resumed run never shows less than it did before.
        if is_new and (started := time.monotonic()) >= due:
            publish()
            due = started + max(PUBLISH_SECONDS, 20 * (time.monotonic() - started))
        progress(done, f"{outcome_name(design.outcome)}, {message}")
    return publish()


def _run_stages(
    study: Study, design: Design, plan: SplitPlan, splits: int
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
        tasks = (SplitTask(index, arms, known_fits(study, design, index)) for index in indices)
        for new, result in map_tasks(partial(run_split, plan), tasks, processes=processes):
            if new:
                split_fits.put(known_fits(study, design, result.index) + new, study, design, result.index)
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
