"""Scoring a study with published weights or GWAS summary statistics."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from prsight.analyses.builders import merged_roles
from prsight.analyses.scoring.match import match_in
from prsight.analyses.scoring.overlap import builders_of
from prsight.analyses.scoring.sets import Matched, match_study, score_run
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError, PRSightError
from prsight.genetics.match_report import DEFAULT_MIN_MATCH
from prsight.genetics.matching import FATE_NAMES, Fate
from prsight.genetics.published import BUNDLED, alzheimer_variants
from prsight.genetics.weights import COLUMNS, Weights
from prsight.progress import Progress, part, silent
from prsight.readers.summary_statistics import passes
from prsight.readers.weights import bundled_weights, read_weights
from prsight.study.records import CLUMP, COMPARE, TRAIN, WEIGHTS, Form, Run
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import run_file, run_table, runs_of
from prsight.study.saving import MAX_NAME_LENGTH, FinishedRun, save_runs
from prsight.study.scores import APOE_ALONE, ML_PRS, trainable_names
from prsight.study.store import Study, StudyLike, as_study

_APPLIED = [FATE_NAMES[fate] for fate in (Fate.MATCHED, Fate.FLIPPED, Fate.APOE_GENOTYPE)]


@redone_after_a_change
def score(
    study: StudyLike,
    weights: str | Path,
    *,
    name: str,
    min_match: float = DEFAULT_MIN_MATCH,
    replace: bool = False,
    trained_in: StudyLike | None = None,
    no_overlap: bool = False,
    progress: Progress = silent,
) -> Study:
    """Apply a weights file, or "alzheimer" for the bundled score, with and without the APOE region.

    A file that the study matches less than `min_match` of, by both variants and weight, is refused. So is
    one that PRSight trained elsewhere, without the study it was `trained_in` or the word of `no_overlap`.
    """
    study, name = as_study(study), name.strip()
    if not 0 <= min_match <= 1:
        raise InputError("The lowest accepted match is a share from 0 to 1, such as 0.75.")
    _check_name(study, name, may_replace=replace)
    progress(0, "Reading weights")
    is_bundled = str(weights) == BUNDLED
    given = bundled_weights(study.build) if is_bundled else read_weights(weights, study.build)
    roles = builders_of(study, given, trained_in, no_overlap or (is_bundled and trained_in is None))
    progress(0.3, "Matching variants")
    settings: dict[str, Any] = {"min_match": min_match, "bundled": is_bundled, "no_overlap": no_overlap}
    if trained_in is not None:
        settings["trained_in"] = str(as_study(trained_in).path)
    finished = _scored(study, match_study(study, given), name, settings, part(progress, 0.5, 0.9))
    if roles is not None:
        finished = _with_builders(finished, roles)
    progress(0.9, "Saving")
    return save_runs(study, finished, read=lambda state: list(state.manifest["builders"]))


def match_published(study: Study) -> pd.DataFrame:
    """The bundled Alzheimer variants that the study has, with their variant_index and effect_is_alt."""
    pairs = match_in(study, bundled_weights(study.build)).applied().sort_values("at")
    found = alzheimer_variants().iloc[pairs["at"]].reset_index(drop=True)
    return found.assign(**{column: pairs[column].to_numpy() for column in ("variant_index", "effect_is_alt")})


def bundled_run(study: Study) -> FinishedRun | None:
    """Nobody asked for this one, so it has to match well even without APOE."""
    matched = match_study(study, bundled_weights(study.build))
    if not all(shares.reach(DEFAULT_MIN_MATCH) for shares in matched.report.shares().values()):
        return None
    return _scored(study, matched, BUNDLED, {"min_match": DEFAULT_MIN_MATCH, "bundled": True})


def apply_again(study: Study, run: Run) -> FinishedRun:
    """Weights that no longer match stay stored but hidden, with the reason."""
    if run.settings["bundled"]:
        weights = bundled_weights(study.build)
    else:
        log = pd.read_parquet(run_file(study, run, "match_log"))
        rows = log[log.columns.intersection(COLUMNS)].astype({"variant_id": "string[pyarrow]"})
        weights = Weights(rows=rows, **run.details["source"])
    try:
        again = _scored(study, match_study(study, weights), run.name, dict(run.settings))
    except InputError as error:
        return FinishedRun(replace(run, unscored=str(error), applied_to=study.scoring_digest))
    again = replace(again, run=replace(again.run, files=run.files, identity=run.identity))
    return _with_builders(again, _builders_again(study, run, weights)) if "roles" in run.files else again


def weight_rows(study: Study, run: Run, form: Form) -> tuple[pd.DataFrame, str | None]:
    """The rows of the file that count in this form, and the build of their positions."""
    log = run_table(study, run, "match_log")
    rows = log[log["fate"].isin(_APPLIED) & (form.with_apoe | ~log["in_apoe_region"])]
    if form.threshold:
        rows = rows[passes(rows["neg_log10_p"].to_numpy(), form.threshold)]
    return rows, run.details["source"]["build"]


def _scored(
    study: Study, matched: Matched, name: str, settings: dict[str, Any], progress: Progress = silent
) -> FinishedRun:
    matched.report.require(settings["min_match"], study.facts["genotypes"]["n_variants"])
    return score_run(study, matched, name, settings, progress)


def _with_builders(finished: FinishedRun, roles: pd.DataFrame) -> FinishedRun:
    run, count = finished.run, (roles["split"] != "test").sum()
    said = f"People here who helped to build these weights, and are left out of judging them: {count:,}."
    return replace(
        finished,
        run=replace(run, details={**run.details, "summary": [*run.details["summary"], said]}),
        tables={**finished.tables, "roles": roles},
    )


def _builders_again(study: Study, run: Run, weights: Weights) -> pd.DataFrame:
    """Newcomers may be among another study's builders. Where it can no longer be asked, they are left out."""
    roles = run_table(study, run, "roles")
    if "trained_in" not in run.settings:
        return roles
    try:
        found = builders_of(study, weights, run.settings["trained_in"], no_overlap=False)
    except PRSightError:
        scored = run_table(study, run, "values")["participant_id"]
        people = study.participants["participant_id"]
        found = pd.DataFrame(
            {"participant_id": people[~people.isin(scored)], "split": "unchecked", "fitted": False}
        )
    else:
        roles = roles[roles["split"] != "unchecked"]
    return merged_roles([roles, found])


def _check_name(study: Study, name: str, *, may_replace: bool) -> None:
    """Comes first, so that a clash wastes no work."""
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"A score's name needs 1 to {MAX_NAME_LENGTH} printable characters.")
    if name in (APOE_ALONE, ML_PRS, TRAIN, COMPARE) or _training_would_make(study, name):
        raise InputError(f"The name '{name}' is kept for one of the study's own scores. Choose another name.")
    for run in runs_of(study):
        if name in (run.name, *run.scores):
            taken = f"The study already has a {'score' if name in run.scores else 'run'} named '{name}'."
            if run.method not in (WEIGHTS, CLUMP):
                raise InputError(f"{taken} Choose another name.")
            # Replacing the bundled score loses nothing: it can always be made again.
            if not (may_replace or run.settings["bundled"] or run.unscored):
                raise InputError(f"{taken} Choose another name, or use --replace.")


def _training_would_make(study: Study, name: str) -> bool:
    if not (name.startswith("PRS_") and trainable_names(study)):
        return False
    return name in dict(TrainingSettings(study.markers).scores_and_domains())
