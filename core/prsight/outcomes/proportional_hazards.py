"""The score test of R's `cox.zph`: does a hazard ratio drift with time? lifelines' test refuses entry."""

from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prsight.clustering import Families, quantile_95
from prsight.outcomes.cox import CoxFit, EventOrder
from prsight.outcomes.effects import Floats

_MAX_BINS = 12
_EVENTS_PER_BIN = 15


@dataclass(frozen=True)
class Drift:
    """The test for one column and for the whole model, and that column's residual at each event."""

    p: float
    global_p: float
    rises: bool
    times: Floats
    log_ratios: Floats
    residual_sd: float
    families: Families | None = None  # of the events


def check_drift(fit: CoxFit, column: int) -> Drift:
    likelihood, order = fit.likelihood, fit.likelihood.order
    clock = _kaplan_meier_clock(order)
    residuals = likelihood.schoenfeld()
    score = residuals @ clock
    cross = likelihood.information(clock)
    variance = likelihood.information(clock**2) - cross @ fit.covariance @ cross

    term = int(np.searchsorted(fit.design.kept, column))
    if variance[term, term] <= 1e-10:
        p = global_p = np.nan  # with every event at one time there is no drift to test
    elif fit.families:
        influence = likelihood.score_residuals(clock) - cross @ fit.influence
        own = slice(term, term + 1)
        p = fit.families.score_p(score[own], influence[own], variance[own, own])
        global_p = fit.families.score_p(score, influence, variance)
    else:
        p = float(chdtrc(1, score[term] ** 2 / variance[term, term]))
        global_p = float(chdtrc(len(score), score @ np.linalg.pinv(variance, hermitian=True) @ score))

    events, spread = len(clock), fit.design.spreads[term]
    scaled = likelihood.beta[term] + events * fit.covariance[term] @ residuals
    return Drift(
        p=p,
        global_p=global_p,
        rises=bool(score[term] > 0),
        times=fit.times[order.slot],
        log_ratios=scaled / spread,
        residual_sd=float(np.sqrt(events * fit.covariance[term, term]) / spread),
        families=fit.families.take(order.cases) if fit.families else None,
    )


def _kaplan_meier_clock(order: EventOrder) -> Floats:
    """Time as the share who had an event before it, centred over events."""
    hazard = order.tied / order.risk_sets.total()
    survival_before = np.concatenate([[1.0], np.cumprod(1 - hazard)[:-1]])
    clock = 1 - survival_before[order.slot]
    return np.asarray(clock - clock.mean())


def bin_residuals(drift: Drift) -> pd.DataFrame:
    """Mean scaled residuals of consecutive events, which estimate the log hazard ratio at that time."""
    count = int(np.clip(len(drift.times) // _EVENTS_PER_BIN, 1, _MAX_BINS))
    families = drift.families
    # Among tied events, relatives stay in one bin.
    in_order = np.lexsort((families.index, drift.times)) if families else np.arange(len(drift.times))
    rows = []
    for events in np.array_split(in_order, count):
        mean = drift.log_ratios[events].mean()
        design_effect, freedom = 1.0, inf
        if families:
            design_effect, freedom = families.take(events).design_effect(drift.log_ratios[events] - mean)
        margin = quantile_95(freedom) * drift.residual_sd / np.sqrt(len(events) / design_effect)
        rows.append((drift.times[events].mean(), mean, mean - margin, mean + margin, len(events)))
    return pd.DataFrame(rows, columns=["time", "log_ratio", "low", "high", "events"])
