"""Puts a raw score on a fixed scale: z, percentile and tertile against a reference group."""

import numpy as np
import pandas as pd

from prsight.outcomes.effects import Floats

# Sums that differ by rounding alone, as when REF and ALT are swapped, must tie.
_Z_DECIMALS = 6


def scale_score(raw: pd.Series, reference: pd.Series, range_of: pd.Series | None = None) -> pd.DataFrame:
    """`value` is z or, given `range_of`, tenths of those people's range. A constant score becomes zeros."""
    values, known = raw.to_numpy(float), reference.to_numpy(float)
    known = known[~np.isnan(known)]
    mean, spread = (known.mean(), known.std(ddof=1)) if len(known) > 1 else (0.0, 0.0)
    z = value = values * 0.0
    percentile = z + 50
    if spread > 1e-12 * max(1.0, abs(mean)):
        z = value = (values - mean) / spread
        if range_of is not None and range_of.max() > range_of.min():
            value = 10 * (values - range_of.min()) / (range_of.max() - range_of.min())
        percentile = 100 * _mid_ranks(z, (known - mean) / spread) / len(known)
    columns = {
        "z": z,
        "value": value,
        "percentile": percentile,
        "group": np.minimum(percentile * 3 // 100, 2),
    }
    return pd.DataFrame({"raw": values, **columns}, raw.index)


def _mid_ranks(z: Floats, among: Floats) -> Floats:
    """They keep people with equal values together, in the third that holds most of them."""
    ordered, order = np.sort(among.round(_Z_DECIMALS)), np.argsort(z)
    rising, ranks = z[order].round(_Z_DECIMALS), np.empty(len(z))
    ranks[order] = (np.searchsorted(ordered, rising, "left") + np.searchsorted(ordered, rising, "right")) / 2
    return np.where(np.isnan(z), np.nan, ranks)
