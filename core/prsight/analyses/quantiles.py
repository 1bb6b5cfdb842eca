"""Each quantile of a score against the middle one, in any model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.sample import Sample
from prsight.errors import InputError, NotEstimable
from prsight.exclusions import Note
from prsight.outcomes.effects import Effect, Floats, require_variation

QUANTILE_COUNTS = (3, 5, 10)


@dataclass(frozen=True)
class QuantileEffects:
    """`table` has from, to (percentiles), reference, estimate, ci_low, ci_high, p, n and a ratio's events."""

    score: str
    table: pd.DataFrame
    firth: bool
    adjusted_for: str
    notes: tuple[Note, ...]


def quantile_effects(
    sample: Sample,
    name: str,
    quantiles: int,
    fit: Callable[[Floats], tuple[Callable[[int], Effect], bool]],
    *,
    is_ratio: bool,
) -> QuantileEffects:
    """Of ten, the middle two are one reference. `fit` gives any column's effect, and if it is Firth's."""
    if quantiles not in QUANTILE_COUNTS:
        raise InputError(f"Choose {', '.join(map(str, QUANTILE_COUNTS))} quantiles.")
    require_variation(sample.score(name))
    edges = np.array([edge for edge in np.linspace(0, 100, quantiles + 1) if edge != 50])
    group = np.searchsorted(edges[1:-1], sample.score(name, "percentile"), side="right")
    present = np.unique(group)
    if len(present) < 2:
        raise NotEstimable("Everyone in this selection is in the same quantile of the score.")
    # Tied scores can leave the middle empty; the nearest quantile then stands in.
    reference = present[np.abs(present - (len(edges) - 2) / 2).argmin()]
    others = [index for index in present if index != reference]
    effect_of, firth = fit(sample.columns(*((group == index).astype(float) for index in others)))

    effects = {reference: Effect(beta=0.0)}
    for column, index in enumerate(others, sample.covariates.shape[1]):
        with suppress(NotEstimable):
            effects[index] = effect_of(column)
    rows = []
    for index in present:
        members = group == index
        place = {"from": edges[index], "to": edges[index + 1], "reference": index == reference}
        events = {"events": sample.cases[members].sum()} if is_ratio else {}
        rows.append({**place, **effects.get(index, Effect()).row(is_ratio), "n": members.sum(), **events})
    return QuantileEffects(name, pd.DataFrame(rows), firth, sample.adjusted_for, sample.notes)
