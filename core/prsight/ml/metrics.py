"""How good a prediction is. Pages load this module, so scikit-learn is imported only on use."""

import numpy as np

from prsight.ml.cohort import Floats

METRIC_LABELS = {"r2": "r²", "explained": "R²", "auc": "AUC"}
FALSE_POSITIVE_RATES = np.linspace(0, 1, 51)


def squared_correlation(observed: Floats, predicted: Floats) -> float:
    """The paper's r². A constant prediction explains nothing."""
    if np.ptp(observed) == 0:
        return float("nan")
    if np.ptp(predicted) == 0:
        return 0.0
    return float(np.corrcoef(observed, predicted)[0, 1] ** 2)


def explained(observed: Floats, predicted: Floats) -> float:
    """1 − SSE/SST, which unlike r² also punishes a wrong scale or sign."""
    # On 425 people r2_score takes 0.13 ms and this 0.01 ms; a split of every regressor needs over 1,400.
    if np.ptp(observed) == 0:
        return float("nan")
    return float(1 - np.mean((observed - predicted) ** 2) / np.var(observed))


def auc(observed: Floats, predicted: Floats) -> float:
    """The chance that a case outranks a control, ties counting half."""
    # On 425 people roc_auc_score takes 0.9 ms and this 0.01 ms; a split of every classifier needs about 700.
    cases, controls = predicted[observed == 1], np.sort(predicted[observed == 0])
    if not len(cases) or not len(controls):
        return float("nan")
    below = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    return float(below.sum() / (2 * len(cases) * len(controls)))


METRICS = {"r2": squared_correlation, "explained": explained, "auc": auc}


def metric_names(binary: bool) -> tuple[str, ...]:
    return ("auc",) if binary else ("r2", "explained")


def all_metrics(observed: Floats, predicted: Floats, binary: bool) -> dict[str, float]:
    return {name: METRICS[name](observed, predicted) for name in metric_names(binary)}


def roc_curve(observed: Floats, predicted: Floats) -> Floats:
    """Sensitivity at fixed false-positive rates, so that curves can be averaged over splits."""
    from sklearn import metrics

    false, true, _ = metrics.roc_curve(observed, predicted)
    return np.asarray(np.interp(FALSE_POSITIVE_RATES, false, true))
