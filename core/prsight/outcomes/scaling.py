"""Puts a raw score on a fixed scale: z, percentile and tertile against a reference group."""

import numpy as np
import pandas as pd

# Sums that differ by rounding alone, as when REF and ALT are swapped, must tie.
_Z_DECIMALS = 6


def scale_score(raw: pd.Series, reference: pd.Series, range_of: pd.Series | None = None) -> pd.DataFrame:
    """`value` is z or, given `range_of`, tenths of those people's range. A constant score becomes zeros."""
    reference = reference.dropna()
    spread = reference.std()
    if not spread > 1e-12 * max(1.0, abs(reference.mean())):
        zeros = raw * 0.0
        columns = {"z": zeros, "value": zeros, "percentile": zeros + 50, "group": zeros + 1}
        return pd.DataFrame({"raw": raw, **columns})
    z = (raw - reference.mean()) / spread
    value = z
    if range_of is not None and range_of.max() > range_of.min():
        value = 10 * (raw - range_of.min()) / (range_of.max() - range_of.min())
    ordered = np.sort(((reference - reference.mean()) / spread).round(_Z_DECIMALS).to_numpy())
    rounded = z.round(_Z_DECIMALS).to_numpy()
    # Mid-ranks keep people with equal values together, in the third that holds most of them.
    rank = (np.searchsorted(ordered, rounded, "left") + np.searchsorted(ordered, rounded, "right")) / 2
    percentile = pd.Series(100 * rank / len(ordered), index=raw.index).where(raw.notna())
    group = (percentile * 3 // 100).clip(upper=2)
    return pd.DataFrame({"raw": raw, "z": z, "value": value, "percentile": percentile, "group": group})
