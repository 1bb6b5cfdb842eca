"""Within an import, bring every score to the new genotypes and people. Nothing is refitted."""

from dataclasses import replace

import pandas as pd

from prsight.analyses.builders import merged_roles
from prsight.analyses.scoring.apply import bundled_run
from prsight.analyses.scoring.overlap import carried_roles
from prsight.genetics.published import BUNDLED
from prsight.study.draft import Draft
from prsight.study.runs import runs_of
from prsight.study.saving import stage_run
from prsight.study.store import Study


def rescore(draft: Draft) -> None:
    study = draft.preview()
    if study.scoring_digest != draft.base.scoring_digest:
        _follow_renamed_builders(draft, study)
        study = draft.preview()
    if outdated := [run for run in runs_of(study) if run.forms and run.applied_to != study.scoring_digest]:
        from prsight.analyses.score_methods import SCORE_METHODS  # A first import needs none of them.

        for run in outdated:
            if apply_again := SCORE_METHODS[run.method].apply_again:
                stage_run(draft, apply_again(study, run), study)
    is_settled = study.facts.get("bundled_removed") or any(run.name == BUNDLED for run in runs_of(study))
    if not is_settled and (bundled := bundled_run(study)):
        stage_run(draft, bundled, study)


def _follow_renamed_builders(draft: Draft, study: Study) -> None:
    """Someone who comes back under another ID is no newcomer to the scores that they built."""
    runs = [run for run in runs_of(study) if "roles" in run.files]
    remembered = study.manifest["builders"]
    renamed = {}
    for file in {*(run.files["roles"] for run in runs), *(entry["roles"] for entry in remembered.values())}:
        roles = pd.read_parquet(study.path / file)
        carried = carried_roles(draft.base, roles, study)
        if (carried["participant_id"] != carried["source_id"]).any():
            # Those who were not found keep their IDs, in case they come back.
            others = roles[~roles["participant_id"].isin(carried["source_id"])]
            renamed[file] = draft.stage_frame(merged_roles([others, carried]))
    for run in runs:
        if file := renamed.get(run.files["roles"], ""):
            # Values that cannot be computed again would now belong to the wrong people.
            files = {**run.files, "roles": file}
            draft.put_run(run.key, replace(run, files=files, unscored="Its people now have other IDs."))
    for key, entry in remembered.items():
        if file := renamed.get(entry["roles"], ""):
            draft.remember_builders(entry["signature"], file, replacing=key)
