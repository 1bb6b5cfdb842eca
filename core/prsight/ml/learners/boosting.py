"""XGBoost, through its own interface: one fit scores every number of trees."""

from collections.abc import Sequence

import numpy as np
import xgboost

from prsight.ml.catalogue import Setting
from prsight.ml.cohort import Floats
from prsight.ml.learners.problem import Problem


def fit_booster(problem: Problem, setting: Setting) -> xgboost.Booster:
    parameters = {key: value for key, value in setting.items() if key != "n_estimators"}
    parameters |= {"objective": "binary:logistic" if problem.binary else "reg:squarederror", "nthread": 1}
    data = xgboost.QuantileDMatrix(problem.x, problem.y, max_bin=setting["max_bin"], nthread=1)
    return xgboost.train(parameters, data, setting["n_estimators"], verbose_eval=False)


def boosted_trees(problem: Problem, settings: Sequence[Setting]) -> Floats:
    booster = fit_booster(problem, max(settings, key=lambda setting: setting["n_estimators"]))
    stages = [(0, setting["n_estimators"]) for setting in settings]
    return np.array([booster.inplace_predict(problem.new, iteration_range=stage) for stage in stages])
