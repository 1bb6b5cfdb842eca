"""Out-of-fold risk of dementia with and without a score, and the verdict on what the score adds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.folds import Folds
from prsight.outcomes.cox import CoxFit, EventOrder, fit_cox
from prsight.outcomes.effects import Floats
from prsight.outcomes.follow_up import FollowUp

Verdict = Literal["gain", "no detectable gain", "too few events"]

MIN_EVENTS_TO_MODEL = 30
# A score that happens to get no weight also gets a narrow interval, so "no gain" needs events as well.
MIN_EVENTS_TO_RULE_OUT = 100
WORTHWHILE_GAIN = 0.02
_MIN_DEATHS_TO_MODEL = 30
_TIME_STEPS = 20


@dataclass(frozen=True)
class Risks:
    """`log_hazard` ranks people within a fold; `risk` is the chance of dementia by the horizon."""

    log_hazard: Floats
    risk: Floats


def judge(gain: Estimate, events: int) -> Verdict:
    if gain.low > 0:
        return "gain"
    if events >= MIN_EVENTS_TO_RULE_OUT and gain.high < WORTHWHILE_GAIN:
        return "no detectable gain"
    return "too few events"


def out_of_fold_risks(
    models: list[Floats], death_columns: Floats, follow_up: FollowUp, folds: Folds, horizon: float
) -> list[Risks]:
    """Cause-specific Cox models of dementia, one for each set of columns, share one model of death."""
    grid = np.linspace(0, horizon, _TIME_STEPS + 1)
    results = [Risks(np.zeros(len(follow_up)), np.zeros(len(follow_up))) for _ in models]
    for fitted, held_out in folds:
        training = follow_up.take(fitted)
        death = _death_hazard(death_columns[fitted], training, death_columns[held_out], grid)
        order = EventOrder(training)
        for columns, result in zip(models, results, strict=True):
            fit = fit_cox(columns[fitted], training, order)
            result.log_hazard[held_out] = fit.predict(columns[held_out])
            result.risk[held_out] = absolute_risk(step_hazards(fit, columns[held_out], grid), death)
    return results


def step_hazards(fit: CoxFit, columns: Floats, grid: Floats) -> Floats:
    """Steps by people: the hazard that each person runs within each step of the grid."""
    return np.outer(np.diff(fit.hazard_by(grid)), np.exp(fit.predict(columns).clip(-50, 50)))


def absolute_risk(dementia: Floats, death: Floats) -> Floats:
    """The chance that dementia comes first, with both hazards constant within a step."""
    either = dementia + death
    free = np.exp(-np.cumsum(either, axis=0))
    leaving = -np.diff(free, axis=0, prepend=1.0)
    share = np.divide(dementia, either, out=np.zeros(either.shape), where=either > 0)
    return np.asarray((leaving * share).sum(axis=0))


def _death_hazard(columns: Floats, training: FollowUp, others: Floats, grid: Floats) -> Floats:
    deaths = training.of_death()
    if deaths.events >= _MIN_DEATHS_TO_MODEL:
        try:
            return step_hazards(fit_cox(columns, deaths), others, grid)
        except NotEstimable:
            pass
    # Too few deaths to tell who is more likely to die: everyone gets the crude rate.
    rate = deaths.events / (deaths.exit - deaths.entry).sum()
    return np.asarray(rate * np.diff(grid)[:, None])
