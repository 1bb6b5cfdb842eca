"""Weights that make groups comparable where they are drawn unevenly from strata, such as cohorts."""

import numpy as np

from prsight.outcomes.effects import Floats, Indices


def balancing_weights(groups: Indices, strata: Indices) -> Floats:
    """Gives each group the mix of strata of all who are kept, with a mean weight of 1 among its kept people.

    A stratum that lacks some group allows no comparison, so its people get 0.
    """
    group_codes, group = np.unique(groups, return_inverse=True)
    stratum_codes, stratum = np.unique(strata, return_inverse=True)
    counts = np.zeros((len(group_codes), len(stratum_codes)))
    np.add.at(counts, (group, stratum), 1)
    counts *= counts.all(axis=0)
    wanted = np.outer(counts.sum(axis=1), counts.sum(axis=0))
    weights = np.divide(wanted, counts * counts.sum(), out=np.zeros(counts.shape), where=counts > 0)
    return np.asarray(weights[group, stratum])
