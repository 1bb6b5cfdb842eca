"""How well a score predicts the age at onset, beside APOE alone and beside no genetics."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.cohort import Cohort, describe_covariates, narrow, noting, require_follow_up
from prsight.analyses.dementia.survival import cox_cohort
from prsight.analyses.ratios import compared_scores
from prsight.analyses.selection import Selection
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.folds import Folds
from prsight.outcomes import onset
from prsight.outcomes.concordance import Ranking
from prsight.outcomes.cox import fit_cox
from prsight.outcomes.effects import Flags, Floats, require_variation
from prsight.outcomes.follow_up import FollowUp
from prsight.outcomes.kaplan_meier import common_start
from prsight.protocols import protocol_named
from prsight.study.results import cached
from prsight.study.store import Study

NO_GENETICS = ""


@dataclass(frozen=True)
class OnsetModel:
    """The error and the correlations are among the cases that every model gives an age."""

    name: str
    c_index: Estimate
    error_years: float
    r_people: float
    r_deciles: float


@dataclass(frozen=True)
class OnsetResult:
    """`models` start with the score's. Both frames have predicted, observed, low, high, n and events."""

    models: tuple[OnsetModel, ...]
    deciles: pd.DataFrame
    calibration: pd.DataFrame
    cross_fitted: bool
    n: int
    events: int
    predicted_cases: int
    adjusted_for: str
    notes: tuple[str, ...]


@cached(version=1)
def onset_prediction(study: Study, selection: Selection) -> OnsetResult:
    require_follow_up(study)
    names = compared_scores(study, selection, every_score=False)
    cohort, follow_up = cox_cohort(study, selection, names)
    if follow_up.events < onset.MIN_CASES:
        raise NotEstimable(f"Predicting onset needs {onset.MIN_CASES} people who developed dementia.")
    require_variation(cohort.score(names[0]))
    varying = [name for name in names if np.ptp(cohort.score(name)) > 0]

    cross_fitted = protocol_named(selection.protocol).cross_fit_onset
    if cross_fitted:
        cohort, follow_up = _from_common_start(cohort, follow_up)
    folds = Folds.of(cohort.people["family"].factorize()[0])
    if cross_fitted:
        predictions = onset.cross_fit_onset(_models(cohort, varying), follow_up, folds)
    else:
        cohort, predictions = _from_discovery(study, selection, cohort, varying)

    ranking = Ranking(follow_up, folds.fold if cross_fitted else None)
    cases = follow_up.event & np.all([np.isfinite(each.age) for each in predictions.values()], axis=0)
    models = []
    for name, prediction in predictions.items():
        c_index = ranking.concordance(prediction.log_hazard).estimate(folds.families)
        models.append(OnsetModel(name, c_index, *_accuracy(prediction.age, follow_up.exit, cases)))
    of_score = predictions[names[0]]
    return OnsetResult(
        models=tuple(models),
        deciles=onset.decile_means(of_score.age[cases], follow_up.exit[cases]),
        calibration=onset.calibrate_onset(of_score, follow_up),
        cross_fitted=cross_fitted,
        n=len(follow_up),
        events=follow_up.events,
        predicted_cases=int(cases.sum()),
        adjusted_for=describe_covariates(cohort.covariates.columns),
        notes=cohort.evaluation.notes,
    )


def _models(cohort: Cohort, names: list[str]) -> dict[str, Floats]:
    return {**{name: cohort.columns(cohort.score(name)) for name in names}, NO_GENETICS: cohort.columns()}


def _from_common_start(cohort: Cohort, follow_up: FollowUp) -> tuple[Cohort, FollowUp]:
    """Every curve starts at one age. Starting each at its own entry would give the onset age away."""
    start = common_start([follow_up])
    keep = follow_up.exit > start
    evaluation = narrow(cohort.evaluation, keep, "who left before the curves start")
    evaluation = noting(evaluation, f"Predictions are for someone free of dementia at age {start:.0f}.")
    return Cohort(evaluation, cohort.covariates[keep]), follow_up.since(start)


def _from_discovery(
    study: Study, selection: Selection, cohort: Cohort, names: list[str]
) -> tuple[Cohort, dict[str, onset.Prediction]]:
    training, follow_up = cox_cohort(study, replace(selection, sample="discovery"), names)
    shared = [name for name in cohort.covariates if name in training.covariates]
    training = replace(training, covariates=training.covariates[shared])
    note = "The models were fitted on the discovery sample."
    if cohort.people.index.isin(training.people.index).any():
        note = "The models were fitted on these same people, which flatters them."
    cohort = Cohort(noting(cohort.evaluation, note), cohort.covariates[shared])
    fits = {name: fit_cox(columns, follow_up) for name, columns in _models(training, names).items()}
    judged = _models(cohort, names)
    return cohort, {name: onset.predict_onset(fit, judged[name]) for name, fit in fits.items()}


def _accuracy(predicted: Floats, observed: Floats, cases: Flags) -> tuple[float, float, float]:
    if cases.sum() < onset.MIN_CASES:
        return np.nan, np.nan, np.nan
    predicted, observed = predicted[cases], observed[cases]
    means = onset.decile_means(predicted, observed)
    return (
        float(np.abs(predicted - observed).mean()),
        onset.correlation(predicted, observed),
        onset.correlation(means["predicted"].to_numpy(), means["observed"].to_numpy()),
    )
