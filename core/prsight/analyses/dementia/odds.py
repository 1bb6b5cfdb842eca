"""The odds of an outcome per unit of each score, and by quantile of one."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from prsight.analyses.outcome import Outcome, asked_outcome
from prsight.analyses.quantiles import QuantileEffects, quantile_effects
from prsight.analyses.ratios import Ratio, Ratios, estimate_each, scores_on_offer, table_for, usable_scores
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import Selection, selected_score
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import NotApplicable
from prsight.outcomes.effects import Effect, Floats, require_events
from prsight.outcomes.logistic import fit_logistic
from prsight.study.results import cached
from prsight.study.store import Study


def odds_table(study: Study, selection: Selection) -> pd.DataFrame:
    """Odds ratios of the selected score or, with none selected, of all and of APOE alone."""
    return table_for(study, selection, odds_ratios)


@cached()
def odds_ratios(study: Study, selection: Selection, names: tuple[str, ...]) -> Ratios:
    binary_outcome(study, selection)
    usable, problems = usable_scores(study, selection, names)
    sample = cases_and_controls(study, selection, usable)

    def fit(columns: Floats) -> Ratio:
        model = fit_logistic(columns, sample.cases, sample.families)
        return Ratio(model.effect(columns.shape[1] - 1), {"firth": model.firth})

    return estimate_each(sample, names, problems, fit, scores_on_offer(study, selection))


@cached()
def quantile_odds(study: Study, selection: Selection, quantiles: int = 5) -> QuantileEffects:
    binary_outcome(study, selection)
    name = selected_score(study, selection)
    sample = cases_and_controls(study, selection, [name])

    def fit(columns: Floats) -> tuple[Callable[[int], Effect], bool]:
        model = fit_logistic(columns, sample.cases, sample.families)
        return model.effect, model.firth

    return quantile_effects(sample, name, quantiles, fit, is_ratio=True)


def binary_outcome(study: Study, selection: Selection) -> Outcome:
    outcome = asked_outcome(study, selection.outcome)
    if outcome.kind == "continuous":
        raise NotApplicable(
            f"{outcome.words.noun} is a measure, so it has a linear model. For its odds, give a cut-off, "
            f"such as {outcome.name}>=1."
        )
    if outcome.is_death:
        raise NotApplicable("Death is a matter of when, so it has a hazard ratio and no odds ratio.")
    return outcome


def cases_and_controls(study: Study, selection: Selection, names: Sequence[str], **options: Any) -> Sample:
    """`options` are those of `select_sample`."""
    outcome = binary_outcome(study, selection)
    sample = select_sample(study, selection, names, outcome, DEFAULT_COVARIATES, **options)
    require_events(int(sample.cases.sum()), f"people had {outcome.words.noun}")
    others = f"were {outcome.words.free}" if outcome.column else "were last seen unimpaired"
    require_events(int((~sample.cases).sum()), f"people {others}")
    return sample
