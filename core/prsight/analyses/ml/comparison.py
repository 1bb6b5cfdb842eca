"""Does machine learning beat the standard PRS in this study?"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from prsight.analyses.ml.design import make_design
from prsight.analyses.ml.outcomes import resolve_outcomes
from prsight.analyses.ml.results import (
    FIRST_SPLITS,
    Comparison,
    group_of,
    latest_comparison,
    scored_outcome,
    tabled_outcomes,
)
from prsight.analyses.selection import Selection
from prsight.errors import InputError, NotEstimable
from prsight.estimates import Estimate
from prsight.ml.catalogue import choose_models
from prsight.ml.ladder import STEPS
from prsight.ml.metrics import METRIC_LABELS
from prsight.ml.plan import plan_arms
from prsight.ml.results import Ladder, ladder_of
from prsight.progress import Progress, part, silent
from prsight.study.store import Study, StudyLike, as_study

MOST_SPLITS = 1000


def compare(
    study: StudyLike,
    *,
    outcome: str | None = None,
    splits: int = 100,
    models: str | Sequence[str] | None = None,
    panel: str | None = None,
    panel_size: int | None = None,
    encoding: str = "quadratic",
    every_dataset: bool = False,
    protocol: str = "held-out",
    seed: int = 0,
    progress: Progress = silent,
) -> Study:
    """Compare the models on shared splits, then measure importances and train ML-PRS.

    `outcome` None is amyloid PET, or else the study's first outcome; "all" is the paper's three.
    `models` None is all of them. Splits and models that an earlier run finished are not fitted again.
    """
    from prsight.analyses.ml.cohort import assemble
    from prsight.analyses.ml.runs import run_comparison

    study = as_study(study)
    check_splits(splits)
    runs = []
    for name in resolve_outcomes(study, outcome):
        design = make_design(
            study, name, protocol, panel=panel, panel_size=panel_size, encoding=encoding, seed=seed
        )
        assembled = assemble(study, design)
        chosen = choose_models(models, assembled.cohort.binary)
        runs.append((design, assembled, plan_arms(assembled.cohort, chosen, every_dataset)))

    comparisons = []
    for number, (design, assembled, arms) in enumerate(runs):
        stretch = part(progress, 0.85 * number / len(runs), 0.85 * (number + 1) / len(runs))
        comparisons.append(run_comparison(study, design, assembled, arms, splits, stretch))
    return _follow_up(study, comparisons, part(progress, 0.85, 1))


def check_splits(splits: int) -> None:
    if not 1 <= splits <= MOST_SPLITS:
        raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS:,}, not {splits:,}.")


def _follow_up(study: Study, comparisons: list[Comparison], progress: Progress) -> Study:
    from prsight.analyses.ml.importance import importance
    from prsight.analyses.ml.score import store_score

    for number, comparison in enumerate(comparisons):
        design, splits = comparison.design, min(comparison.splits_wanted, FIRST_SPLITS)
        stretch = part(progress, 0.8 * number / len(comparisons), 0.8 * (number + 1) / len(comparisons))
        importance(study, outcome=design.outcome, protocol=design.protocol, splits=splits, progress=stretch)
    for comparison in comparisons:
        # ML-PRS keeps its outcome until the user asks for another, so that its meaning never shifts unasked.
        if scored_outcome(study, comparison.design.protocol) in (None, comparison.design.outcome):
            progress(0.8, "Training ML-PRS")
            with suppress(NotEstimable):  # Choosing ML-PRS offers this step again, and then says why.
                study = store_score(study, comparison.design, comparison.models)
    progress(1.0, "Done")
    return study


def ladder_for(comparison: Comparison, selection: Selection) -> Ladder:
    """The ladder among the selected people. The models are those trained on everyone."""
    ladder = (
        ladder_of(comparison.results, group_of(selection)) if comparison.members(selection).any() else None
    )
    if ladder is None:
        raise NotEstimable("Too few people are in this selection to judge the models in it.")
    return ladder


def ladder_table(study: Study, selection: Selection, outcome: str | None = None) -> pd.DataFrame:
    """Each step's held-out mean and its gain over the step before. `outcome` None is all those compared."""
    missing = Estimate(np.nan, np.nan, np.nan, np.nan)
    rows = []
    for name in tabled_outcomes(study, selection.protocol, outcome):
        comparison = latest_comparison(study, selection.protocol, name)
        ladder = ladder_for(comparison, selection)
        for step in (step for step in STEPS if step in ladder.means):
            gain = ladder.gains.get(step, missing)
            rows.append(
                {
                    "outcome": name,
                    "step": step,
                    "mean": ladder.means[step].value,
                    "gain": gain.value,
                    "gain_ci_low": gain.low,
                    "gain_ci_high": gain.high,
                    "p": gain.p,
                    "verdict": ladder.verdicts.get(step),
                    "metric": METRIC_LABELS[comparison.results.ladder_metric],
                    "splits": ladder.splits,
                    "n": int(comparison.members(selection).sum()),
                }
            )
    return pd.DataFrame(rows)
