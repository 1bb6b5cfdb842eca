"""After a change of data, bring every run to the present genotypes and people. Nothing is refitted."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from prsight.analyses.builders import merged_roles
from prsight.analyses.departures import forget_departed, roles_after, with_relatives_named
from prsight.analyses.scoring.apply import bundled_run
from prsight.analyses.scoring.overlap import carried_roles
from prsight.errors import Damaged
from prsight.genetics.published import BUNDLED
from prsight.study.columns import ROSTER
from prsight.study.draft import Draft
from prsight.study.integrity import is_intact
from prsight.study.records import Run
from prsight.study.runs import run_file, runs_of
from prsight.study.saving import stage_run
from prsight.study.store import Study


def rescore(draft: Draft, *, is_withdrawal: bool = False) -> None:
    study, before = draft.preview(), draft.base
    has_other_people = study.column_digests.get(ROSTER) != before.column_digests.get(ROSTER)
    if has_other_people or is_withdrawal or study.scoring_digest != before.scoring_digest:
        _follow_builders(draft, study, is_withdrawal)
        study = draft.preview()
    for run in runs_of(study):
        if run.forms and (run.applied_to != study.scoring_digest or _is_damaged(study, run)):
            _apply_again(draft, study, run)
    if has_other_people or is_withdrawal:
        forget_departed(draft, is_withdrawal=is_withdrawal)
    is_settled = study.facts.get("bundled_removed") or any(run.name == BUNDLED for run in runs_of(study))
    if not is_settled and (bundled := bundled_run(study)):
        stage_run(draft, bundled, study)


def _is_damaged(study: Study, run: Run) -> bool:
    return not all(
        is_intact(study.path / run.files[name])
        for name in run.files.keys() & {"values", "weights", "match_log"}
    )


def _apply_again(draft: Draft, study: Study, run: Run) -> None:
    from prsight.analyses.score_methods import SCORE_METHODS  # A first import needs none of them.

    if apply_again := SCORE_METHODS[run.method].apply_again:
        try:
            stage_run(draft, apply_again(study, run), study)
        except Damaged as error:
            if run.applied_to != study.scoring_digest:
                draft.put_run(run.key, replace(run, unscored=str(error)))


def _follow_builders(draft: Draft, study: Study, is_withdrawal: bool) -> None:
    """Someone who comes back, under their own ID or another, is no newcomer to the scores that they built."""
    runs = [run for run in runs_of(study) if "roles" in run.files]
    remembered = study.manifest["builders"]
    files, renamed = {}, set()
    for file in {*(run.files["roles"] for run in runs), *(entry["roles"] for entry in remembered.values())}:
        if is_intact(study.path / file):
            roles = pd.read_parquet(study.path / file)
            for run in [run for run in runs if run.files["roles"] == file][:1]:
                roles = with_relatives_named(draft.base, study, run, roles)
            with suppress(Damaged):  # The genotypes that this import mends cannot be compared.
                carried = carried_roles(draft.base, roles, study)
                if (carried["participant_id"] != carried["source_id"]).any():
                    others = roles[~roles["participant_id"].isin(carried["source_id"])]
                    roles = merged_roles([others, carried])
                    renamed.add(file)
            files[file] = draft.stage_frame(roles_after(draft, study, roles))
    for run in runs:
        if (file := run.files["roles"]) in files:
            # Values that cannot be computed again would now belong to the wrong people.
            unscored = "Its people now have other IDs." if file in renamed else run.unscored
            draft.put_run(run.key, replace(run, files={**run.files, "roles": files[file]}, unscored=unscored))
        elif is_withdrawal:
            run_file(study, run, "roles")
    for key, entry in remembered.items():
        if entry["roles"] in files:
            draft.remember_builders(entry["signature"], files[entry["roles"]], replacing=key)
        elif is_withdrawal:
            draft.forget_builders(key)
