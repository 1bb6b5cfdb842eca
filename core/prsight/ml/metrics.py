"""How good a prediction is. Plain NumPy, as scikit-learn's input checks cost more than a linear fit here."""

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
    if np.ptp(observed) == 0:
        return float("nan")
    return float(1 - np.mean((observed - predicted) ** 2) / np.var(observed))


def auc(observed: Floats, predicted: Floats) -> float:
    """The chance that a case outranks a control, ties counting half."""
    cases, controls = predicted[observed == 1], np.sort(predicted[observed == 0])
    if not len(cases) or not len(controls):
        return float("nan")
    below = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    return float(below.sum() / (2 * len(cases) * len(controls)))


METRICS = {"r2": squared_correlation, "explained": explained, "auc": auc}


def all_metrics(observed: Floats, predicted: Floats, binary: bool) -> dict[str, float]:
    names = ("auc",) if binary else ("r2", "explained")
    return {name: METRICS[name](observed, predicted) for name in names}


def roc_curve(observed: Floats, predicted: Floats) -> Floats:
    """Sensitivity at fixed false-positive rates, so that curves can be averaged over splits."""
    _, level = np.unique(-predicted, return_inverse=True)
    true = np.cumsum(np.r_[0, np.bincount(level, observed)])
    false = np.cumsum(np.r_[0, np.bincount(level, 1 - observed)])
    return np.asarray(np.interp(FALSE_POSITIVE_RATES, false / false[-1], true / true[-1]))
