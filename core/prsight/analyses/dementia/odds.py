"""The odds of dementia per unit of each score, and by quantile of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.outcome import (
    DEMENTIA,
    require_diagnoses,
)
from prsight.analyses.ratios import Ratio, Ratios, estimate_each, scores_on_offer, table_for, usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, selected_score
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import InputError, NotEstimable
from prsight.exclusions import Note
from prsight.outcomes.effects import Effect, Floats, require_events, require_variation
from prsight.outcomes.logistic import LogisticFit, fit_logistic
from prsight.study.results import cached
from prsight.study.store import Study

QUANTILE_COUNTS = (3, 5, 10)


@dataclass(frozen=True)
class QuantileOdds:
    """`table` has from, to (percentiles), reference, estimate, ci_low, ci_high, p, n and events."""

    score: str
    table: pd.DataFrame
    firth: bool
    adjusted_for: str
    notes: tuple[Note, ...]


def odds_table(study: Study, selection: Selection) -> pd.DataFrame:
    """Odds ratios of dementia: of the selected score or, with none selected, of all and of APOE alone."""
    return table_for(study, selection, odds_ratios)


@cached()
def odds_ratios(study: Study, selection: Selection, names: tuple[str, ...]) -> Ratios:
    require_diagnoses(study)
    usable, problems = usable_scores(study, selection, names)
    sample = cases_and_controls(study, selection, usable)

    def fit(columns: Floats) -> Ratio:
        model = fit_logistic(columns, sample.cases, sample.families)
        return Ratio(model.effect(columns.shape[1] - 1), {"firth": model.firth})

    return estimate_each(sample, names, problems, fit, scores_on_offer(study, selection))


@cached()
def quantile_odds(study: Study, selection: Selection, quantiles: int = 5) -> QuantileOdds:
    """Each quantile against the middle one; of ten, the middle two are one reference group."""
    if quantiles not in QUANTILE_COUNTS:
        raise InputError(f"Choose {', '.join(map(str, QUANTILE_COUNTS))} quantiles.")
    require_diagnoses(study)
    name = selected_score(study, selection)
    sample = cases_and_controls(study, selection, [name])
    require_variation(sample.score(name))

    edges = np.array([edge for edge in np.linspace(0, 100, quantiles + 1) if edge != 50])
    group = np.searchsorted(edges[1:-1], sample.score(name, "percentile"), side="right")
    present = np.unique(group)
    if len(present) < 2:
        raise NotEstimable("Everyone in this selection is in the same quantile of the score.")
    # Tied scores can leave the middle empty; the nearest quantile then stands in.
    reference = present[np.abs(present - (len(edges) - 2) / 2).argmin()]
    others = [index for index in present if index != reference]
    columns = sample.columns(*((group == index).astype(float) for index in others))
    model = fit_logistic(columns, sample.cases, sample.families)

    effects = {
        index: _effect(model, sample.covariates.shape[1] + place) for place, index in enumerate(others)
    }
    rows = []
    for index in present:
        effect, members = effects.get(index, Effect(beta=0.0)), group == index
        interval = {"estimate": effect.ratio, "ci_low": effect.low, "ci_high": effect.high, "p": effect.p}
        place = {"from": edges[index], "to": edges[index + 1], "reference": index == reference}
        rows.append({**place, **interval, "n": members.sum(), "events": sample.cases[members].sum()})
    return QuantileOdds(name, pd.DataFrame(rows), model.firth, sample.adjusted_for, sample.notes)


def cases_and_controls(study: Study, selection: Selection, names: Sequence[str], **options: Any) -> Sample:
    """`options` are those of `select_sample`."""
    sample = select_sample(study, selection, names, DEMENTIA, DEFAULT_COVARIATES, **options)
    require_events(int(sample.cases.sum()), "people had dementia")
    require_events(int((~sample.cases).sum()), "people were last seen unimpaired")
    return sample


def _effect(model: LogisticFit, column: int) -> Effect:
    try:
        return model.effect(column)
    except NotEstimable:
        return Effect()
