"""How far a measure moves per unit of each score, and by quantile of one."""

from collections.abc import Callable, Sequence

import pandas as pd

from prsight.analyses.measures import Scale, modelled_values
from prsight.analyses.outcome import Outcome, asked_outcome
from prsight.analyses.quantiles import QuantileEffects, quantile_effects
from prsight.analyses.ratios import Ratio, Ratios, estimate_each, scores_on_offer, table_for, usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, selected_score
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import NotApplicable, NotEstimable
from prsight.outcomes.effects import Effect, Floats
from prsight.outcomes.linear import fit_linear
from prsight.protocols import protocol_named
from prsight.study.results import cached
from prsight.study.store import Study

MIN_PEOPLE = 10


def linear_table(study: Study, selection: Selection) -> pd.DataFrame:
    table = table_for(study, selection, linear_effects)
    return table.assign(unit=outcome_scale(study, selection).unit)


@cached()
def linear_effects(study: Study, selection: Selection, names: tuple[str, ...]) -> Ratios:
    measured_outcome(study, selection)
    usable, problems = usable_scores(study, selection, names)
    sample = _measured_sample(study, selection, usable)

    def fit(columns: Floats) -> Ratio:
        model, score = fit_linear(columns, sample.values, sample.families), columns.shape[1] - 1
        return Ratio(model.term(score), {"r2_gain": model.r2_gain(score)})

    return estimate_each(sample, names, problems, fit, scores_on_offer(study, selection), is_ratio=False)


@cached()
def quantile_means(study: Study, selection: Selection, quantiles: int = 5) -> QuantileEffects:
    measured_outcome(study, selection)
    name = selected_score(study, selection)
    sample = _measured_sample(study, selection, [name])

    def fit(columns: Floats) -> tuple[Callable[[int], Effect], bool]:
        return fit_linear(columns, sample.values, sample.families).term, False

    return quantile_effects(sample, name, quantiles, fit, is_ratio=False)


def measured_outcome(study: Study, selection: Selection) -> Outcome:
    if selection.outcome is None:
        known = ", ".join(study.measures[:30]) or "none"
        raise NotApplicable(f"A linear model needs a measure as its outcome. This study's: {known}.")
    if (outcome := asked_outcome(study, selection.outcome)).kind != "continuous":
        raise NotApplicable(f"A linear model needs a measure, and {outcome.words.noun} is a yes or no.")
    return outcome


def outcome_scale(study: Study, selection: Selection) -> Scale:
    outcome = measured_outcome(study, selection)
    if not outcome.as_modelled:
        return Scale(outcome.name)
    return modelled_values(study, outcome.name, protocol_named(selection.protocol).measures_keep_units)[1]


def _measured_sample(study: Study, selection: Selection, names: Sequence[str]) -> Sample:
    sample = select_sample(study, selection, names, measured_outcome(study, selection), DEFAULT_COVARIATES)
    if len(sample) < MIN_PEOPLE:
        raise NotEstimable(f"Fewer than {MIN_PEOPLE} people are in this selection, too few for an estimate.")
    return sample.remarking(*outcome_scale(study, selection).notes)
