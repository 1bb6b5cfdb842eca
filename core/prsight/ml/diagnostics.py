"""Whether predictions are on the right scale, and who changes risk group between two models."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from prsight.estimates import Z_95
from prsight.ml.cohort import Floats, Rows

SMALLEST_BIN = 20


def quantile_groups(values: Floats, count: int) -> Rows:
    """Equal values share a group, so a coarse prediction may fill fewer than `count`."""
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def calibration_table(observed: Floats, predicted: Floats, binary: bool) -> pd.DataFrame:
    """Mean predicted and mean observed, with its interval, in up to ten groups of rising prediction."""
    bins = quantile_groups(predicted, int(np.clip(len(observed) // SMALLEST_BIN, 1, 10)))
    groups = pd.DataFrame({"observed": observed, "predicted": predicted}).groupby(bins)
    table = groups.mean().assign(n=groups.size())
    if binary:
        from statsmodels.stats.proportion import proportion_confint  # slow, and pages load this module

        low, high = proportion_confint(groups["observed"].sum(), table["n"], method="wilson")
    else:
        margin = Z_95 * groups["observed"].sem()
        low, high = table["observed"] - margin, table["observed"] + margin
    return table.assign(low=low, high=high).reset_index(drop=True)


def calibration_slope(observed: Floats, predicted: Floats) -> float:
    """Least-squares slope of observed on predicted: 1 is ideal, and less means too extreme."""
    return (
        float(np.cov(observed, predicted)[0, 1] / np.var(predicted, ddof=1)) if np.ptp(predicted) else np.nan
    )


def reclassification_table(observed: Floats, before: Floats, after: Floats) -> pd.DataFrame:
    """People and their mean outcome for each of the nine pairs of thirds."""
    people = pd.DataFrame({"before": quantile_groups(before, 3), "after": quantile_groups(after, 3)})
    cells = people.assign(observed=observed).groupby(["before", "after"])["observed"]
    every_pair = pd.MultiIndex.from_product([range(3), range(3)], names=["before", "after"])
    table = cells.agg(n="size", observed="mean").reindex(every_pair)
    return table.assign(n=table["n"].fillna(0).astype(int)).reset_index()


def net_reclassification(table: pd.DataFrame, counted: Callable[[float], float] = float) -> float:
    """For a 0/1 outcome: the net share of cases moved up, plus the net share of the others moved down.

    `counted` is applied to each count of people.
    """
    direction = np.sign(table["after"] - table["before"])
    cases = (table["n"] * table["observed"]).fillna(0)
    others = table["n"] - cases
    up, of_cases, down, of_others = (
        counted(count) for count in (direction @ cases, cases.sum(), -direction @ others, others.sum())
    )
    return float(up / of_cases + down / of_others) if of_cases and of_others else np.nan
