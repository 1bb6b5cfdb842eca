"""XGBoost, through its own interface: one fit scores every number of trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xgboost

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.problem import Problem


@dataclass(frozen=True)
class Boosted:
    """The trees predict (outcome − centre) / scale: XGBoost makes no split at all for a tiny unit."""

    booster: xgboost.Booster
    centre: float
    scale: float


def fit_booster(problem: Problem, setting: Setting) -> Boosted:
    parameters = {key: value for key, value in setting.items() if key != "n_estimators"}
    parameters |= {"objective": "binary:logistic" if problem.binary else "reg:squarederror", "nthread": 1}
    centre, scale = (0.0, 1.0) if problem.binary else (float(problem.y.mean()), float(problem.y.std()) or 1.0)
    # On data this small, QuantileDMatrix and xgboost.train each add a good part to the time of a fit.
    data = xgboost.DMatrix(problem.x, (problem.y - centre) / scale, nthread=1)
    booster = xgboost.Booster(parameters, [data])
    for tree in range(setting["n_estimators"]):
        booster.update(data, tree)
    return Boosted(booster, centre, scale)


def boosted_trees(problem: Problem, settings: Sequence[Setting]) -> Floats:
    fit = fit_booster(problem, max(settings, key=lambda setting: setting["n_estimators"]))
    stages = [(0, setting["n_estimators"]) for setting in settings]
    predictions = [fit.booster.inplace_predict(problem.new, iteration_range=stage) for stage in stages]
    return np.asarray(fit.centre + fit.scale * np.array(predictions, dtype=float))
