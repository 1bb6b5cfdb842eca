"""XGBoost, through its own interface: one fit scores every number of trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xgboost

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.problem import Problem
from prsight.ml.predictors import Predictor


@dataclass(frozen=True)
class Boosted(Predictor):
    """The trees predict (outcome − centre) / scale: XGBoost makes no split at all for a tiny unit."""

    booster: xgboost.Booster
    centre: float
    scale: float
    sizes: tuple[int, ...]

    def predict(self, x: Floats) -> Floats:
        predictions = [self.booster.inplace_predict(x, iteration_range=(0, size)) for size in self.sizes]
        return np.asarray(self.centre + self.scale * np.array(predictions, dtype=float))


def boosted_trees(problem: Problem, settings: Sequence[Setting]) -> Boosted:
    sizes = tuple(setting["n_estimators"] for setting in settings)
    parameters = {key: value for key, value in settings[0].items() if key != "n_estimators"}
    parameters |= {"objective": "binary:logistic" if problem.binary else "reg:squarederror", "nthread": 1}
    centre, scale = (0.0, 1.0) if problem.binary else (float(problem.y.mean()), float(problem.y.std()))
    # On data this small, QuantileDMatrix and xgboost.train each add a good part to the time of a fit.
    data = xgboost.DMatrix(problem.x, (problem.y - centre) / scale, nthread=1)
    booster = xgboost.Booster(parameters, [data])
    for tree in range(max(sizes)):
        booster.update(data, tree)
    return Boosted(booster, centre, scale, sizes)
