"""Whether predictions are on the right scale, and who changes risk group between two models."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from prsight.ml.cohort import Floats, Rows

SMALLEST_BIN = 20
_Z = float(ndtri(0.975))


def quantile_groups(values: Floats, count: int) -> Rows:
    """Equal values share a group, so a coarse prediction may fill fewer than `count`."""
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def calibration_table(observed: Floats, predicted: Floats, binary: bool) -> pd.DataFrame:
    """Mean predicted and mean observed, with its interval, in up to ten groups of rising prediction."""
    bins = quantile_groups(predicted, int(np.clip(len(observed) // SMALLEST_BIN, 1, 10)))
    groups = pd.DataFrame({"observed": observed, "predicted": predicted}).groupby(bins)
    table = groups.mean().assign(n=groups.size())
    share, n = table["observed"], table["n"]
    if binary:  # Wilson's interval, which stays within 0 and 1
        centre = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
        margin = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    else:
        centre, margin = share, _Z * groups["observed"].sem()
    return table.assign(low=centre - margin, high=centre + margin).reset_index(drop=True)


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


def net_reclassification(table: pd.DataFrame) -> float:
    """For a 0/1 outcome: the net share of cases moved up, plus the net share of the others moved down."""
    direction = np.sign(table["after"] - table["before"])
    cases = (table["n"] * table["observed"]).fillna(0)
    others = table["n"] - cases
    if not cases.sum() or not others.sum():
        return np.nan
    return float(direction @ cases / cases.sum() - direction @ others / others.sum())
