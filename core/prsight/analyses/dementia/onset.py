"""How well a score predicts the age at onset, beside APOE alone and beside no genetics."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prsight.analyses.dementia.survival import cox_sample
from prsight.analyses.outcome import (
    timed_outcome,
)
from prsight.analyses.ratios import compared_scores
from prsight.analyses.sample import Sample
from prsight.analyses.selection import Selection
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.exclusions import Note, Rule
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
    notes: tuple[Note, ...]


@cached()
def onset_prediction(study: Study, selection: Selection) -> OnsetResult:
    words = timed_outcome(study, selection).words
    names = compared_scores(study, selection, every_score=False)
    sample = cox_sample(study, selection, names)
    follow_up = sample.follow_up
    if follow_up.events < onset.MIN_CASES:
        raise NotEstimable(f"Predicting onset needs {onset.MIN_CASES} people who {words.reached}.")
    require_variation(sample.score(names[0]))
    varying = [name for name in names if np.ptp(sample.score(name)) > 0]

    cross_fitted = protocol_named(selection.protocol).cross_fit_onset
    if cross_fitted:
        sample, follow_up = _from_common_start(sample, words.free)
    folds = Folds.of(sample.families)
    if cross_fitted:
        predictions = onset.cross_fit_onset(_models(sample, varying), follow_up, folds)
    else:
        sample, predictions = _from_discovery(study, selection, sample, varying)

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
        adjusted_for=sample.adjusted_for,
        notes=sample.notes,
    )


def _models(sample: Sample, names: list[str]) -> dict[str, Floats]:
    return {**{name: sample.columns(sample.score(name)) for name in names}, NO_GENETICS: sample.columns()}


def _from_common_start(sample: Sample, free: str) -> tuple[Sample, FollowUp]:
    """Every curve starts at one age. Starting each at its own entry would give the onset age away."""
    start = common_start([sample.follow_up])
    sample = sample.without(Rule("who left before the curves start", sample.follow_up.exit <= start))
    sample = sample.remarking(f"Predictions are for someone {free} at age {start:.0f}.")
    return sample, sample.follow_up.since(start)


def _from_discovery(
    study: Study, selection: Selection, sample: Sample, names: list[str]
) -> tuple[Sample, dict[str, onset.Prediction]]:
    training = cox_sample(study, replace(selection, sample="discovery"), names)
    shared = [name for name in sample.covariates if name in training.covariates]
    training = replace(training, covariates=training.covariates[shared])
    note = "The models were fitted on the discovery sample."
    if sample.people.index.isin(training.people.index).any():
        note = "The models were fitted on these same people, which flatters them."
    sample = replace(sample.remarking(note), covariates=sample.covariates[shared])
    fits = {name: fit_cox(columns, training.follow_up) for name, columns in _models(training, names).items()}
    judged = _models(sample, names)
    return sample, {name: onset.predict_onset(fit, judged[name]) for name, fit in fits.items()}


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
