"""The score test of R's `cox.zph`: does a hazard ratio drift with time? lifelines' test refuses entry."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prsight.estimates import Z_95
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


def check_drift(fit: CoxFit, column: int) -> Drift:
    likelihood, order = fit.likelihood, fit.likelihood.order
    clock = _kaplan_meier_clock(order)
    residuals = likelihood.schoenfeld()
    score = residuals @ clock
    cross = likelihood.information(clock)
    variance = likelihood.information(clock**2) - cross @ fit.covariance @ cross

    term = int(np.searchsorted(fit.design.kept, column))
    # With every event at one time there is no drift to test.
    testable = variance[term, term] > 1e-10
    statistic = score[term] ** 2 / variance[term, term] if testable else np.nan
    overall = score @ np.linalg.pinv(variance, hermitian=True) @ score if testable else np.nan

    events, spread = len(clock), fit.design.spreads[term]
    scaled = likelihood.beta[term] + events * fit.covariance[term] @ residuals
    return Drift(
        p=float(chdtrc(1, statistic)),
        global_p=float(chdtrc(len(score), overall)),
        rises=bool(score[term] > 0),
        times=fit.times[order.slot],
        log_ratios=scaled / spread,
        residual_sd=float(np.sqrt(events * fit.covariance[term, term]) / spread),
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
    rows = []
    for events in np.array_split(np.arange(len(drift.times)), count):
        mean = drift.log_ratios[events].mean()
        margin = Z_95 * drift.residual_sd / np.sqrt(len(events))
        rows.append((drift.times[events].mean(), mean, mean - margin, mean + margin, len(events)))
    return pd.DataFrame(rows, columns=["time", "log_ratio", "low", "high", "events"])
