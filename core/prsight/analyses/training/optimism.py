"""How well a trained score seems to do in its training, validation and test people, beside APOE alone."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd

from prsight.analyses.dementia.odds import cases_and_controls
from prsight.analyses.outcome import require_diagnoses
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection, has_apoe, people_by_id
from prsight.analyses.training.results import TrainedRun, shown_run
from prsight.endophenotype.components import standardised_residuals
from prsight.endophenotype.markers import needed_columns, prepare_measure
from prsight.endophenotype.settings import TrainingSettings, score_name
from prsight.endophenotype.split import SPLITS
from prsight.errors import NotApplicable, NotEstimable
from prsight.exclusions import Rule
from prsight.genetics.association import partial_correlation
from prsight.labels import listed
from prsight.outcomes.effects import require_variation
from prsight.outcomes.logistic import fit_logistic
from prsight.protocols import HELD_OUT
from prsight.study.records import score_of
from prsight.study.results import cached
from prsight.study.scores import APOE_ALONE
from prsight.study.store import Study, quote

LEAST_PEOPLE = 20
_COLUMNS = ["split", "score", "estimate", "ci_low", "ci_high", "n"]


@cached()
def variance_by_split(study: Study, selection: Selection, domain: str) -> pd.DataFrame:
    """The share of a domain's markers that its score explains; negative where it points the wrong way.

    `lost` is the degrees of freedom that the interval has fewer than there are people.
    """
    run = shown_run(study, selection)
    outcome = _domain_average(study, run.settings, domain).reindex(people_by_id(study).index)
    names = _with_apoe_alone(study, selection, score_of(run.record.name, score_name(domain)))
    rules = [_unused_relatives(run), Rule("without the markers", outcome.isna())]
    rows = []
    for split in SPLITS:
        with suppress(NotEstimable):
            sample = select_sample(
                study, replace(selection, threshold=None), names, rules=rules, sets=[split]
            )
            cohorts = np.eye(sample.cohorts.max() + 1)[sample.cohorts]
            for name in names if len(sample) >= LEAST_PEOPLE else ():
                values = outcome[sample.people.index].to_numpy()
                found = partial_correlation(values, sample.score(name, "z"), cohorts, sample.families)
                shares = (r * abs(r) for r in (found.r, found.low, found.high))
                rows.append((split, name, *shares, len(sample), cohorts.shape[1] + 2))
    return pd.DataFrame(rows, columns=[*_COLUMNS, "lost"])


@cached()
def odds_by_split(study: Study, selection: Selection, score: str) -> pd.DataFrame:
    """Odds ratios of dementia per SD. One odds model serves both protocols, so only the scores differ."""
    require_diagnoses(study)
    names, rules = _with_apoe_alone(study, selection, score), [_unused_relatives(shown_run(study, selection))]
    rows = []
    for split, name in product(SPLITS, names):
        with suppress(NotEstimable):
            sample = cases_and_controls(
                study, replace(selection, threshold=None), names, rules=rules, sets=[split], asked_as=HELD_OUT
            )
            require_variation(sample.score(name, "z"))
            columns = sample.columns(sample.score(name, "z"))
            effect = fit_logistic(columns, sample.cases, sample.families).effect(columns.shape[1] - 1)
            rows.append((split, name, effect.ratio, effect.low, effect.high, len(sample)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _with_apoe_alone(study: Study, selection: Selection, score: str) -> list[str]:
    return [score, APOE_ALONE] if selection.subset != "e3e3" and has_apoe(study) else [score]


def _unused_relatives(run: TrainedRun) -> Rule:
    roles = run.table("roles")
    unused = roles["participant_id"][~roles["complete"] & (roles["split"] != "test")]
    return Rule("who neither built the score nor may judge it", people_by_id(run.study).index.isin(unused))


@lru_cache(maxsize=4)
def _domain_average(study: Study, settings: TrainingSettings, domain: str) -> pd.Series:
    """The mean of whichever of the domain's markers a person has, each adjusted and standardised.

    Test people lack some marker, so they have no component; this is defined alike in every set.
    """
    markers = settings.markers
    own = [marker for marker in markers if marker.domain == domain]
    if lost := [marker.measure for marker in markers if marker.measure not in study.measures]:
        raise NotApplicable(f"The study no longer has {listed(lost)}, on which this run was trained.")
    columns = ", ".join(map(quote, needed_columns(own, study.measures)))
    complete = " AND ".join(f"{quote(name)} IS NOT NULL" for name in needed_columns(markers, study.measures))
    visits = study.query(
        f"SELECT participant_id, age, {columns} FROM visits ORDER BY ({complete}) DESC, visit"
    )
    people = study.participants
    # Row numbers are far quicker than IDs to match, once for each marker.
    visits.index = pd.Index(people["participant_id"]).get_indexer(visits.pop("participant_id"))
    residuals = []
    for marker in own:
        first = visits.dropna(subset=needed_columns([marker], study.measures))
        first = first[~first.index.duplicated()].sort_index()
        everyone = np.ones(len(first), dtype=bool)
        covariates = settings.adjustment.matrix(people.loc[first.index].assign(age=first["age"]))
        values = prepare_measure(first, marker).values.to_frame(marker.measure)
        z = standardised_residuals(values, covariates.to_numpy(), everyone)[:, 0]
        residuals.append(pd.Series(-z if marker.lower_is_worse else z, first.index))
    average = pd.concat(residuals, axis=1).mean(axis=1)
    return average.set_axis(people["participant_id"].to_numpy()[average.index])
