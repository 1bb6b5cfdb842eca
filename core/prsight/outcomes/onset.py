"""Predicted against observed age at onset. A prediction is the median of a Cox model's curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.errors import NotEstimable
from prsight.folds import Folds
from prsight.outcomes.cox import CoxFit, EventOrder, fit_cox
from prsight.outcomes.effects import MIN_EVENTS, Flags, Floats, Indices
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.kaplan_meier import common_start, kaplan_meier

DECILES = 10
CALIBRATION_GROUPS = 5
MIN_CASES = 4 * MIN_EVENTS
_COLUMNS = ["predicted", "observed", "low", "high", "n", "events"]


@dataclass(frozen=True)
class Prediction:
    """`age` is NaN where a person's curve never falls to one half."""

    log_hazard: Floats
    age: Floats


def predict_onset(fit: CoxFit, columns: Floats) -> Prediction:
    log_hazard = fit.predict(columns)
    needed = np.log(2) * np.exp(-log_hazard.clip(-50, 50))
    return Prediction(log_hazard, np.append(fit.times, np.nan)[np.searchsorted(fit.baseline_hazard, needed)])


def cross_fit_onset(models: dict[str, Floats], follow_up: FollowUp, folds: Folds) -> dict[str, Prediction]:
    predictions = {name: Prediction(np.zeros(len(follow_up)), np.zeros(len(follow_up))) for name in models}
    for fitted, held_out in folds:
        training = follow_up.take(fitted)
        order = EventOrder(training)
        for name, columns in models.items():
            part = predict_onset(fit_cox(columns[fitted], training, order), columns[held_out])
            predictions[name].log_hazard[held_out] = part.log_hazard
            predictions[name].age[held_out] = part.age
    return predictions


def equal_groups(values: Floats, count: int) -> Indices:
    """Up to `count` groups of about equal size, lowest first, that keep equal values together."""
    cuts = np.quantile(values, np.arange(1, count) / count)
    return np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]


def correlation(first: Floats, second: Floats) -> float:
    if len(first) < 3 or np.ptp(first) < 1e-9 or np.ptp(second) < 1e-9:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def decile_means(predicted: Floats, observed: Floats) -> pd.DataFrame:
    """Cases binned by predicted age. Averaging hides the scatter, so these means correlate far too well."""
    if len(predicted) < MIN_CASES:
        return pd.DataFrame(columns=_COLUMNS, dtype=float)
    bins = equal_groups(predicted, min(DECILES, len(predicted) // MIN_EVENTS))
    cases = pd.DataFrame({"predicted": predicted, "observed": observed}).groupby(bins)
    spread = cases["observed"].quantile([0.1, 0.9]).unstack()
    table = cases.mean().assign(low=spread[0.1], high=spread[0.9], n=cases.size(), events=cases.size())
    return table.reset_index(drop=True)


def calibrate_onset(prediction: Prediction, follow_up: FollowUp) -> pd.DataFrame:
    """By fifth of predicted hazard, the median prediction beside the Kaplan-Meier median.

    People who never developed dementia count too; cases alone would make every prediction look late.
    """
    groups = equal_groups(prediction.log_hazard, CALIBRATION_GROUPS)
    rows = [_observed_median(prediction, follow_up, groups == group) for group in np.unique(groups)[::-1]]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _observed_median(prediction: Prediction, follow_up: FollowUp, rows: Flags) -> tuple[float, ...]:
    group = follow_up.take(rows)
    predicted = float(np.median(np.nan_to_num(prediction.age[rows], nan=np.inf)))
    predicted = predicted if np.isfinite(predicted) else np.nan
    try:
        median = kaplan_meier(group.since(common_start([group]))).median
    except NotEstimable:
        return predicted, np.nan, np.nan, np.nan, len(group), group.events
    return predicted, median.value, median.low, median.high, len(group), group.events
