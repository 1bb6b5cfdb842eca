"""Can predicted risks be believed (calibration), and would acting on them help (net benefit)?"""

import numpy as np
import pandas as pd

from prsight.outcomes.effects import Floats
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.incidence import Incidence
from prsight.outcomes.onset import equal_groups

_EVENTS_PER_GROUP = 30
_THRESHOLDS = 40


def calibration(risk: Floats, follow_up: FollowUp, horizon: float) -> pd.DataFrame:
    """Mean predicted against observed risk, in three to ten groups of predicted risk."""
    groups = equal_groups(risk, int(np.clip(follow_up.events // _EVENTS_PER_GROUP, 3, 10)))
    rows = []
    for group in np.unique(groups):
        members = groups == group
        people = follow_up.take(members)
        seen = Incidence(people, horizon).estimate()
        rows.append((risk[members].mean(), seen.value, seen.low, seen.high, len(people), people.events))
    return pd.DataFrame(rows, columns=["predicted", "observed", "low", "high", "n", "events"])


def decision_thresholds(risk: Floats) -> Floats:
    """Whole percentages, up to where hardly anyone would be flagged."""
    top = int(np.clip(100 * np.quantile(risk, 0.98), 10, 80))
    step = -(-top // _THRESHOLDS)
    return np.arange(step, top + 1, step) / 100


def net_benefit(risk: Floats, incidence: Incidence, thresholds: Floats) -> Floats:
    """True cases found per person, less false alarms weighted by the odds of the threshold."""
    benefits = []
    for threshold in thresholds:
        flagged = risk >= threshold
        benefits.append(flagged.mean() * benefit_per_flag(incidence.risk(flagged), threshold))
    return np.array(benefits)


def benefit_per_flag(observed_risk: float, threshold: float) -> float:
    return observed_risk - (1 - observed_risk) * threshold / (1 - threshold)
