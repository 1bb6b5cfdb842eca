"""SHAP values of XGBoost on the genotypes. Everyone is explained by a model that never saw their family."""

from dataclasses import dataclass, replace

import prsight.kernels  # noqa: F401  (before shap, whose own kernels may ask for a cache)

# isort: split
import numpy as np
import shap

from prsight.errors import NotEstimable
from prsight.ml.cohort import Cohort, Floats, Rows
from prsight.ml.datasets import GENOTYPES
from prsight.ml.fits import best_of
from prsight.ml.learners.boosting import boosted_trees
from prsight.ml.learners.problem import FitFailure, finite, library_errors_as_failures, standardised
from prsight.ml.search import tune
from prsight.ml.splits import folds_of, split_between

INTERACTION_PEOPLE = 600  # a fold; pairwise values cost a pass over the trees for each feature


@dataclass(frozen=True)
class FoldValues:
    """In the outcome's unit, or in log odds. A person's values and `base` add up to their prediction."""

    rows: Rows
    base: float
    values: Floats
    pairs: Floats  # mean absolute interaction, features x features


def explained_folds(cohort: Cohort, seed: int) -> list[Rows]:
    folds = folds_of(cohort, np.arange(len(cohort.outcome)), np.random.default_rng(seed))
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def explain_fold(cohort: Cohort, seed: int, rows: Rows) -> FoldValues:
    rng = np.random.default_rng([seed, int(rows[0])])
    train = np.setdiff1d(np.arange(len(cohort.outcome)), rows)
    split = split_between(cohort, train, rows, rng)
    new = cohort.inputs[rows]
    setting = best_of(tune(cohort, GENOTYPES, ["xgboost"], split, new)).setting
    try:
        problem = standardised(cohort.inputs[train], cohort.outcome[train], cohort.binary, split.seed)
        with library_errors_as_failures():
            # Trees need no standardising, and raw columns keep each value beside its own feature.
            fit = boosted_trees(replace(problem, x=cohort.inputs[train]), [setting])
            explainer = shap.TreeExplainer(fit.booster)
            values = explainer.shap_values(new)
            halves = explainer.shap_interaction_values(rng.permutation(new)[:INTERACTION_PEOPLE])
        values, halves = finite(fit.scale * values), finite(fit.scale * halves)
    except FitFailure as failure:
        raise NotEstimable(f"There are no SHAP values: XGBoost failed because {failure}.") from failure
    pairs = 2 * np.abs(halves).mean(axis=0)  # SHAP puts half of a pair's effect on each side of the diagonal
    np.fill_diagonal(pairs, 0.0)
    base = fit.centre + fit.scale * float(np.ravel(explainer.expected_value)[0])
    return FoldValues(rows, base, values, pairs)
