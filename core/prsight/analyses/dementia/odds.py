"""The odds of dementia per unit of each score, and by quantile of one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.dementia.cohort import (
    Cohort,
    case_control,
    describe_covariates,
    ever_dementia,
    require_diagnoses,
)
from prsight.analyses.evaluation import evaluate
from prsight.analyses.ratios import Ratio, Ratios, estimate_each, scores_on_offer, table_for, usable_scores
from prsight.analyses.selection import Selection, selected_score
from prsight.errors import InputError, NotEstimable
from prsight.outcomes.effects import Effect, Flags, Floats, require_events, require_variation
from prsight.outcomes.logistic import LogisticFit, fit_logistic
from prsight.protocols import protocol_named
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
    notes: tuple[str, ...]


def odds_table(study: Study, selection: Selection) -> pd.DataFrame:
    """Odds ratios of dementia: of the selected score or, with none selected, of all and of APOE alone."""
    return table_for(study, selection, odds_ratios)


@cached(version=1)
def odds_ratios(study: Study, selection: Selection, names: tuple[str, ...]) -> Ratios:
    require_diagnoses(study)
    usable, problems = usable_scores(study, selection, names)
    cohort, cases = _cases_and_controls(study, selection, usable)

    def fit(columns: Floats) -> Ratio:
        model = fit_logistic(columns, cases)
        return Ratio(model.effect(columns.shape[1] - 1), {"firth": model.firth})

    return estimate_each(cohort, int(cases.sum()), names, problems, fit, scores_on_offer(study, selection))


@cached(version=1)
def quantile_odds(study: Study, selection: Selection, quantiles: int = 5) -> QuantileOdds:
    """Each quantile against the middle one; of ten, the middle two are one reference group."""
    if quantiles not in QUANTILE_COUNTS:
        raise InputError(f"Choose {', '.join(map(str, QUANTILE_COUNTS))} quantiles.")
    require_diagnoses(study)
    name = selected_score(study, selection)
    cohort, cases = _cases_and_controls(study, selection, [name])
    require_variation(cohort.score(name))

    edges = np.array([edge for edge in np.linspace(0, 100, quantiles + 1) if edge != 50])
    group = np.searchsorted(edges[1:-1], cohort.evaluation.percentiles[name], side="right")
    present = np.unique(group)
    if len(present) < 2:
        raise NotEstimable("Everyone in this selection is in the same quantile of the score.")
    # Tied scores can leave the middle empty; the nearest quantile then stands in.
    reference = present[np.abs(present - (len(edges) - 2) / 2).argmin()]
    others = [index for index in present if index != reference]
    model = fit_logistic(cohort.columns(*((group == index).astype(float) for index in others)), cases)

    effects = {
        index: _effect(model, cohort.covariates.shape[1] + place) for place, index in enumerate(others)
    }
    rows = []
    for index in present:
        effect, members = effects.get(index, Effect(beta=0.0)), group == index
        interval = {"estimate": effect.ratio, "ci_low": effect.low, "ci_high": effect.high, "p": effect.p}
        place = {"from": edges[index], "to": edges[index + 1], "reference": index == reference}
        rows.append({**place, **interval, "n": members.sum(), "events": cases[members].sum()})
    adjusted_for = describe_covariates(cohort.covariates.columns)
    return QuantileOdds(name, pd.DataFrame(rows), model.firth, adjusted_for, cohort.evaluation.notes)


def _cases_and_controls(study: Study, selection: Selection, names: list[str]) -> tuple[Cohort, Flags]:
    cohort = case_control(study, evaluate(study, selection, names), protocol_named(selection.protocol))
    cases = ever_dementia(cohort.people)
    require_events(int(cases.sum()), "people had dementia")
    require_events(int((~cases).sum()), "people were last seen unimpaired")
    return cohort, cases


def _effect(model: LogisticFit, column: int) -> Effect:
    try:
        return model.effect(column)
    except NotEstimable:
        return Effect()
