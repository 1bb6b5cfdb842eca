"""Scoring a study with published weights or GWAS summary statistics."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from prsight.analyses.scoring.match import match_in
from prsight.analyses.scoring.sets import Matched, match_study, score_set
from prsight.analyses.scoring.sums import weighted_sums
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError
from prsight.genetics.match_report import DEFAULT_MIN_MATCH
from prsight.genetics.published import alzheimer_variants
from prsight.genetics.weights import COLUMNS, Weights
from prsight.progress import Progress, part, silent
from prsight.readers.weights import bundled_weights, read_weights
from prsight.study.draft import Draft
from prsight.study.scores import (
    APOE_ALONE,
    ML_PRS,
    ScoreSet,
    StoredSet,
    save_scores,
    score_sets,
    set_table,
    stage_scores,
    trainable_names,
)
from prsight.study.store import Study, StudyLike, as_study

__all__ = ["BUNDLED", "match_published", "refresh_scores", "score", "weighted_sums"]

BUNDLED = "alzheimer"
_MAX_NAME_LENGTH = 80
_KINDS = ("published", "summary")


def score(
    study: StudyLike,
    weights: str | Path,
    *,
    name: str,
    min_match: float = DEFAULT_MIN_MATCH,
    replace: bool = False,
    progress: Progress = silent,
) -> Study:
    """Apply a weights file, or "alzheimer" for the bundled score, with and without the APOE region.

    A file that the study matches less than `min_match` of, by both variants and weight, is refused.
    """
    study, name = as_study(study), name.strip()
    if not 0 <= min_match <= 1:
        raise InputError("The lowest accepted match is a share from 0 to 1, such as 0.75.")
    _check_name(study, name, may_replace=replace)
    progress(0, "Reading weights")
    is_bundled = str(weights) == BUNDLED
    given = bundled_weights(study.build) if is_bundled else read_weights(weights, study.build)
    progress(0.3, "Matching variants")
    matched = match_study(study, given)
    scores = _scored(study, matched, name, min_match, part(progress, 0.5, 0.9), is_bundled=is_bundled)
    progress(0.9, "Saving")
    return save_scores(study, scores)


def match_published(study: Study) -> pd.DataFrame:
    """The bundled Alzheimer variants that the study has, with their variant_index and effect_is_alt."""
    pairs = match_in(study, bundled_weights(study.build)).applied().sort_values("at")
    found = alzheimer_variants().iloc[pairs["at"]].reset_index(drop=True)
    return found.assign(**{column: pairs[column].to_numpy() for column in ("variant_index", "effect_is_alt")})


def refresh_scores(draft: Draft) -> None:
    """Within an import, apply earlier weights to the new data, and the bundled score if the study suits it.

    Weights that no longer match stay stored but hidden, with the reason in the fact `unscored`.
    """
    study = draft.preview()
    stale = score_sets(study, stale=True)
    every = [*stale, *score_sets(study)]
    unscored = {}
    for stored in every:
        if stored.kind in _KINDS and (stored in stale or stored.details["people"] != _people_digest(study)):
            try:
                stage_scores(draft, _scored_again(study, stored), study)
            except InputError as error:
                unscored[stored.scores[0]] = str(error)
    if not any(BUNDLED in stored.scores for stored in every):
        matched = match_study(study, bundled_weights(study.build))
        # Nobody asked for this one, so it has to match well even without APOE.
        if all(shares.reach(DEFAULT_MIN_MATCH) for shares in matched.report.shares().values()):
            stage_scores(draft, _scored(study, matched, BUNDLED, is_bundled=True), study)
    draft.set_facts(unscored=unscored or None)


def _scored(
    study: Study,
    matched: Matched,
    name: str,
    min_match: float = DEFAULT_MIN_MATCH,
    progress: Progress = silent,
    *,
    is_bundled: bool,
) -> ScoreSet:
    matched.report.require(min_match, study.facts["genotypes"]["n_variants"])
    scores = score_set(study, matched, name, progress)
    settings = {"min_match": min_match, "bundled": is_bundled, "people": _people_digest(study)}
    return replace(
        scores, details={**scores.details, **settings}, roles=_roles(study, matched.report.weights)
    )


def _scored_again(study: Study, stored: StoredSet) -> ScoreSet:
    details = stored.details
    if details["bundled"]:
        weights = bundled_weights(study.build)
    else:
        log = pd.read_parquet(study.path / stored.files["match_log"])
        rows = log[log.columns.intersection(COLUMNS)].astype({"variant_id": "string[pyarrow]"})
        weights = Weights(rows=rows, **details["source"])
    matched = match_study(study, weights)
    scores = _scored(study, matched, stored.scores[0], details["min_match"], is_bundled=details["bundled"])
    return replace(scores, roles=set_table(study, stored.key, "roles")) if stored.is_fitted_here else scores


def _roles(study: Study, weights: Weights) -> pd.DataFrame | None:
    """A score exported from this very study is still judged only in the people who did not build it."""
    for stored in [*score_sets(study), *score_sets(study, stale=True)]:
        if stored.is_fitted_here and Path(stored.files["roles"]).stem == weights.trained_on:
            return set_table(study, stored.key, "roles")
    return None


def _people_digest(study: Study) -> str:
    """New visits can change participants' IDs and APOE genotypes while the genotypes stay as they were."""
    return study.file("participants").stem


def _check_name(study: Study, name: str, *, may_replace: bool) -> None:
    """Comes first, so that a clash wastes no work."""
    if not name or len(name) > _MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"A score's name needs 1 to {_MAX_NAME_LENGTH} printable characters.")
    if name in (APOE_ALONE, ML_PRS) or _training_would_make(study, name):
        raise InputError(f"The name '{name}' is kept for one of the study's own scores. Choose another name.")
    for stored in score_sets(study):
        taken = f"The study already has a score named '{name}'. Choose another name"
        if name in stored.scores and stored.kind not in _KINDS:
            raise InputError(f"{taken}.")
        # Replacing the bundled score loses nothing: it can always be made again.
        if name in stored.scores and not (may_replace or stored.details["bundled"]):
            raise InputError(f"{taken}, or use --replace.")


def _training_would_make(study: Study, name: str) -> bool:
    if not (name.startswith("PRS_") and trainable_names(study)):
        return False
    return name in dict(TrainingSettings(study.markers).scores_and_domains())
