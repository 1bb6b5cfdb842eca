"""The best model as a genetic score: fitted once, and applied with covariates held still."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prsight.errors import InputError
from prsight.ml.catalogue import STACK, Setting
from prsight.ml.cohort import Cohort, Floats, Layout
from prsight.ml.datasets import ML_DATASETS, AgeScale, age_scale, scaled_features
from prsight.ml.fits import Fit, best_of
from prsight.ml.plan import plan_arms, without_stack
from prsight.ml.predictors import Blend, Predictor
from prsight.ml.splits import split_between
from prsight.ml.storage import pack, unpack


@dataclass(frozen=True)
class GeneticScore:
    model: str
    dataset: str
    setting: Setting
    failures: dict[str, str]  # a reason for each model that failed on some data set
    layout: Layout
    reference: Floats  # where the covariates are held
    ages: AgeScale
    predictor: Predictor

    @property
    def holds_people(self) -> bool:
        """Whether it keeps training people's rows, as kNN and the SVM do, alone or in a stack."""
        return self.predictor.holds_people

    def predict(self, dosages: Floats) -> Floats:
        """`dosages` is people x `layout.variants`. Anyone with a missing dosage gets NaN."""
        dosages = np.asarray(dosages, dtype=float)
        if dosages.shape[1:] != (len(self.layout.variants),):
            raise InputError(f"This model needs one column for each of {len(self.layout.variants)} variants.")
        complete, scores = np.isfinite(dosages).all(axis=1), np.full(len(dosages), np.nan)
        if complete.any():
            # Equal genotypes must get exactly equal scores, whatever rounding their row's place brings.
            distinct, person_to_row = np.unique(dosages[complete], axis=0, return_inverse=True)
            x = scaled_features(self.layout, self.dataset, _held_at(self.reference, distinct), self.ages)
            scores[complete] = self.predictor.predict(x)[0, person_to_row.ravel()]
        return scores

    def to_bytes(self) -> bytes:
        return pack(self)

    @staticmethod
    def from_bytes(content: bytes) -> "GeneticScore":
        score: GeneticScore = unpack(content)
        return score


def reference_covariates(cohort: Cohort) -> Floats:
    return np.asarray(np.median(cohort.layout.take(cohort.inputs, cohort.layout.covariates), axis=0))


def _held_at(reference: Floats, dosages: Floats) -> Floats:
    return np.column_stack([np.tile(reference, (len(dosages), 1)), dosages])


def fit_score(models: Sequence[str], seed: int, cohort: Cohort) -> GeneticScore:
    """Choose and fit a model on the whole cohort. Raises NotEstimable if none can be fitted."""
    # Imported here, so that applying a stored score loads no learner but its own.
    from prsight.ml.search import stack_parts, tune_and_keep, with_stacks

    layout, reference = cohort.layout, reference_covariates(cohort)
    everyone = np.arange(len(cohort.outcome))
    split = split_between(cohort, everyone, everyone[:0], np.random.default_rng(seed))
    arms = {name: chosen for name, chosen in plan_arms(cohort, models).items() if name in ML_DATASETS}
    # A model must give finite scores for the cohort's own genotypes to be chosen.
    own = _held_at(reference, np.unique(layout.take(cohort.inputs, layout.variants), axis=0))
    tuned: dict[str, list[Fit]] = {}
    kept: dict[str, dict[str, Predictor]] = {}
    for name, chosen in arms.items():
        tuned[name], kept[name] = tune_and_keep(cohort, name, without_stack(chosen), split, own)
    fits = with_stacks(cohort, split, arms, [fit for name in arms for fit in tuned[name]])
    best = best_of(fits)
    predictors = kept[best.dataset]
    if best.model == STACK:
        members, _, combiner = stack_parts(cohort, split, tuned[best.dataset])
        predictors[STACK] = Blend(tuple(predictors[fit.model] for fit in members), combiner)
    return GeneticScore(
        model=best.model,
        dataset=best.dataset,
        setting=best.setting,
        failures={fit.model: fit.failure for fit in fits if fit.failure},
        layout=layout,
        reference=reference,
        ages=age_scale(layout, cohort.inputs),
        predictor=predictors[best.model],
    )
