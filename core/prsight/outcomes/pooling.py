"""Pooling the estimates of separate groups, as metafor's `rma` does. statsmodels' has no REML."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import chdtrc

from prsight.outcomes.effects import Effect, Floats


@dataclass(frozen=True)
class Pooled:
    """`random` has Hartung and Knapp's interval. Each I² is a percentage: from Q, and from REML's τ²."""

    fixed: Effect
    random: Effect
    p_heterogeneity: float
    i2_fixed: float
    i2_random: float


def pool(estimates: Floats, errors: Floats) -> Pooled:
    """Of two groups or more."""
    variances, freedom = errors**2, len(estimates) - 1
    weights = 1 / variances
    fixed, q = _mean_and_spread(estimates, weights)
    tau2 = _between_groups(estimates, variances)
    random, spread = _mean_and_spread(estimates, 1 / (variances + tau2))
    typical = freedom * weights.sum() / (weights.sum() ** 2 - weights @ weights)
    return Pooled(
        fixed=Effect(fixed, sqrt(1 / weights.sum())),
        random=Effect(random, sqrt(spread / freedom / (1 / (variances + tau2)).sum()), freedom),
        p_heterogeneity=float(chdtrc(freedom, q)),
        i2_fixed=100 * (q - freedom) / q if q > freedom else 0.0,
        i2_random=float(100 * tau2 / (tau2 + typical)),
    )


def _mean_and_spread(estimates: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(weights @ estimates / weights.sum())
    return mean, float(weights @ (estimates - mean) ** 2)


def _between_groups(estimates: Floats, variances: Floats) -> float:
    """REML's τ². The likelihood can have two peaks, so a grid finds the higher before it is refined."""
    from scipy.optimize import minimize_scalar

    def deviance(tau2: float) -> float:
        weights = 1 / (variances + tau2)
        return float(np.log(weights.sum()) - np.log(weights).sum() + _mean_and_spread(estimates, weights)[1])

    top = 2 * np.ptp(estimates) ** 2 + variances.min()
    grid = np.concatenate([[0], np.geomspace(variances.min() * 1e-4, top, 60)])
    best = int(np.argmin([deviance(tau2) for tau2 in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(deviance, bounds=bounds, method="bounded", options={"xatol": 1e-9 * bounds[1]})
    return float(found.x) if found.fun < deviance(0) else 0.0
