"""Small simulated cohorts as arrays, with effects that the tests choose."""

from dataclasses import replace

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from prsight.ml.cohort import AGE, E2, E4, Cohort, Layout
from prsight.ml.comparison import SplitPlan, SplitTask, run_split
from prsight.ml.plan import plan_arms
from prsight.ml.results import gather
from prsight.protocols import HELD_OUT


def make_cohort(people=600, *, seed=0, binary=False, additive=0.0, interaction=0.0, variants=10):
    """Age and APOE always matter; `interaction` is between ε4 and the variant V0."""
    rng = np.random.default_rng(seed)
    age = rng.normal(72, 8, people)
    covariates = np.column_stack([age, rng.integers(2, size=people), rng.normal(size=(people, 5))])
    apoe = rng.multinomial(2, [0.2, 0.07, 0.73], people)[:, :2]
    dosages = rng.binomial(2, np.linspace(0.3, 0.1, variants), (people, variants))
    signal = 2 * expit((age - 78 + 7 * apoe[:, 0] - 3 * apoe[:, 1]) / 5)
    signal += additive * dosages.sum(axis=1) + interaction * apoe[:, 0] * dosages[:, 0]
    outcome = 30 * (signal + rng.normal(size=people))
    layout = Layout(
        covariates=(AGE, "Sex", "PC1", "PC2", "PC3", "PC4", "PC5"),
        variants=(E4, E2, *(f"V{index}" for index in range(variants))),
        weights=(1.2, -0.47, *[0.1] * variants),
    )
    if binary:
        outcome = (outcome > np.quantile(outcome, 0.6)).astype(float)
    families = np.r_[np.arange(60) // 3, np.arange(60, people)]
    return Cohort(layout, np.column_stack([covariates, apoe, dosages]), outcome, binary, families)


def with_covariates(cohort, *names):
    layout = replace(cohort.layout, covariates=names)
    return replace(cohort, layout=layout, inputs=cohort.layout.take(cohort.inputs, layout.names))


def plan_for(cohort, models, protocol=HELD_OUT):
    everyone = {"all": np.ones(len(cohort.outcome), bool)}
    return SplitPlan(cohort, plan_arms(cohort, models), everyone, protocol.ml_ladder, 0)


def compared(cohort, protocol=HELD_OUT, models=("ols",), splits=10):
    plan = plan_for(cohort, models, protocol)
    with threadpool_limits(1):
        results = [run_split(plan, SplitTask(index, plan.arms))[1] for index in range(splits)]
    return gather(cohort, protocol, results)
