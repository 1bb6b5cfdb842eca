"""SHAP values of XGBoost on the genotypes. Everyone is explained by a model that never saw their family."""

from dataclasses import dataclass

import numpy as np
import shap

from prsight.ml.cohort import Cohort, Floats, Rows
from prsight.ml.datasets import GENOTYPES
from prsight.ml.learners.boosting import fit_booster
from prsight.ml.learners.problem import Problem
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
    setting = tune(cohort, GENOTYPES, ["xgboost"], split, new)[0].setting
    # Trees need no standardising, and raw columns keep each value beside its own feature.
    problem = Problem(cohort.inputs[train], cohort.outcome[train], new, cohort.binary, split.seed)
    fit = fit_booster(problem, setting)
    explainer = shap.TreeExplainer(fit.booster)
    values = fit.scale * explainer.shap_values(new)
    halves = fit.scale * explainer.shap_interaction_values(rng.permutation(new)[:INTERACTION_PEOPLE])
    pairs = 2 * np.abs(halves).mean(axis=0)  # SHAP puts half of a pair's effect on each side of the diagonal
    np.fill_diagonal(pairs, 0.0)
    base = fit.centre + fit.scale * float(np.ravel(explainer.expected_value)[0])
    return FoldValues(rows, base, values, pairs)
