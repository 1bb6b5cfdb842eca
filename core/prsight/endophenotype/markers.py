"""Put a measure on its analysis scale: log10 where asked, and adjusted for head size or the like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.schema import Marker


@dataclass(frozen=True)
class PreparedMeasure:
    """`values` has the visits' index, with NaN where the measure or its adjuster is missing."""

    values: pd.Series
    log10_offset: float
    adjusted_for: str | None
    notes: tuple[str, ...]


def prepare_measure(
    visits: pd.DataFrame, marker: Marker, reference: NDArray[np.bool_] | None = None
) -> PreparedMeasure:
    """Transform one column of `visits`. The offset and slope come from the `reference` rows (default all).

    Adjustment keeps the unit: it gives the value expected at the reference rows' mean of the adjuster.
    """
    values = visits[marker.measure].astype(float)
    fitted = np.ones(len(visits), dtype=bool) if reference is None else reference
    notes = []
    offset = 0.0
    if marker.log10:
        values, offset = _log10(values, fitted, marker.measure)
        if offset:
            notes.append(f"{marker.measure} has zeros, so half its least other value is added before log10.")
    adjusted_for = marker.adjust_for if marker.adjust_for in visits else None
    if adjusted_for:
        values = _adjust(values, visits[adjusted_for].astype(float), fitted)
    elif marker.adjust_for:
        notes.append(f"{marker.measure} is not adjusted for {marker.adjust_for}, which the study lacks.")
    return PreparedMeasure(values, offset, adjusted_for, tuple(notes))


def needed_columns(markers: Sequence[Marker], measures: Sequence[str]) -> list[str]:
    """What a visit must have to count as complete: each marker, and each adjuster the study has."""
    adjusters = [marker.adjust_for for marker in markers if marker.adjust_for]
    wanted = [marker.measure for marker in markers] + [name for name in adjusters if name in measures]
    return list(dict.fromkeys(wanted))


def _log10(values: pd.Series, fitted: NDArray[np.bool_], name: str) -> tuple[pd.Series, float]:
    if (values < 0).any():
        raise InputError(
            f"{name} has negative values, so it has no logarithm. "
            "Blank them if they stand for missing, or switch off log10 for this marker."
        )
    seen = values[fitted]
    half_smallest = float(seen[seen > 0].min()) / 2 if (seen > 0).any() else 1.0
    offset = half_smallest if (seen == 0).any() else 0.0
    shifted = values + offset
    # A zero outside the reference rows must not change the offset, so it is raised on its own.
    return np.log10(shifted.mask(shifted == 0, half_smallest)), offset


def _adjust(values: pd.Series, adjuster: pd.Series, fitted: NDArray[np.bool_]) -> pd.Series:
    rows = fitted & values.notna().to_numpy() & adjuster.notna().to_numpy()
    centred = adjuster - adjuster[rows].mean()
    spread = float((centred[rows] ** 2).sum())
    slope = float((centred[rows] * values[rows]).sum()) / spread if spread > 0 else 0.0
    return values - slope * centred
