"""How well a trained score seems to do in its training, validation and test people, beside APOE alone."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.dementia.cohort import case_control, ever_dementia, require_diagnoses
from prsight.analyses.evaluation import Evaluation
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, in_subset
from prsight.analyses.training.discovery import filled_covariates
from prsight.analyses.training.results import TrainedRun, trained_run
from prsight.endophenotype.components import standardised_residuals
from prsight.endophenotype.markers import needed_columns, prepare_measure
from prsight.endophenotype.settings import score_name
from prsight.endophenotype.split import SPLITS
from prsight.errors import NotEstimable
from prsight.genetics.association import partial_correlation
from prsight.protocols import HELD_OUT
from prsight.schema import Marker
from prsight.study.results import cached
from prsight.study.scores import APOE_ALONE
from prsight.study.store import Study, quote

LEAST_PEOPLE = 20
_COLUMNS = ["split", "score", "estimate", "ci_low", "ci_high", "n"]


@cached(version=1)
def variance_by_split(study: Study, selection: Selection, domain: str) -> pd.DataFrame:
    """The share of a domain's markers that its score explains; negative where it points the wrong way."""
    run = trained_run(study, selection.protocol)
    outcome = _domain_average(study, run.settings.markers, domain)
    rows = []
    for split, values in _scores_by_split(run, selection, score_name(domain)).items():
        values = values[values.index.isin(outcome.index)]
        for name in values if len(values) >= LEAST_PEOPLE else ():
            no_covariates = np.empty((len(values), 0))
            found = partial_correlation(
                outcome[values.index].to_numpy(), values[name].to_numpy(), no_covariates
            )
            shares = [r * abs(r) for r in (found.r, found.low, found.high)]
            rows.append((split, name, *shares, len(values)))
    return pd.DataFrame(rows, columns=_COLUMNS)


@cached(version=1)
def odds_by_split(study: Study, selection: Selection, score: str) -> pd.DataFrame:
    """Odds ratios of dementia per SD. One odds model serves both protocols, so only the scores differ."""
    from prsight.outcomes.effects import require_events, require_variation
    from prsight.outcomes.logistic import fit_logistic

    require_diagnoses(study)
    people = study.participants.set_index("participant_id")
    rows = []
    for split, z in _scores_by_split(trained_run(study, selection.protocol), selection, score).items():
        for name in z:
            try:
                cohort = case_control(study, Evaluation(people.loc[z.index], z, z, z, z, "SD", ()), HELD_OUT)
                cases = ever_dementia(cohort.people)
                require_events(int(min(cases.sum(), (~cases).sum())), "people had dementia, or none did not")
                require_variation(cohort.score(name))
                columns = cohort.columns(cohort.score(name))
                effect = fit_logistic(columns, cases).effect(columns.shape[1] - 1)
            except NotEstimable:
                continue
            rows.append((split, name, effect.ratio, effect.low, effect.high, len(cases)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _scores_by_split(run: TrainedRun, selection: Selection, score: str) -> dict[str, pd.DataFrame]:
    """z at the run's own chosen threshold, for the score and for APOE alone, in the same people."""
    study, at_chosen = run.study, replace(selection, threshold=None)
    people = study.participants.set_index("participant_id")
    has_apoe = selection.subset != "e3e3" and people["apoe"].notna().any()
    names = [score, APOE_ALONE] if has_apoe else [score]
    z = pd.DataFrame({name: score_values(study, at_chosen, name)["z"] for name in names})
    roles = run.table("roles").set_index("participant_id")
    # Incomplete relatives of discovery people neither built the score nor may judge it.
    counts = in_subset(people, selection) & (roles["complete"] | (roles["split"] == "test"))
    return {split: z[counts & (roles["split"] == split)].dropna() for split in SPLITS}


@lru_cache(maxsize=4)
def _domain_average(study: Study, markers: tuple[Marker, ...], domain: str) -> pd.Series:
    """The mean of whichever of the domain's markers a person has, each adjusted and standardised.

    Test people lack some marker, so they have no component; this is defined alike in every set.
    """
    own = [marker for marker in markers if marker.domain == domain]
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
        covariates, _ = filled_covariates(people.loc[first.index].assign(age=first["age"]), everyone)
        values = prepare_measure(first, marker).values.to_frame(marker.measure)
        z = standardised_residuals(values, covariates.to_numpy(), everyone)[:, 0]
        residuals.append(pd.Series(-z if marker.lower_is_worse else z, first.index))
    average = pd.concat(residuals, axis=1).mean(axis=1)
    return average.set_axis(people["participant_id"].to_numpy()[average.index])
