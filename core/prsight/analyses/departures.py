"""What runs keep of people who have left the study: only, under a pseudonym, that they built a score."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from prsight.analyses.builders import merged_roles, roles_in
from prsight.analyses.selection import people_by_id
from prsight.errors import Damaged
from prsight.study.columns import DEPARTED
from prsight.study.draft import Draft
from prsight.study.records import Run
from prsight.study.runs import run_file, runs_of
from prsight.study.store import Study
from prsight.study.withdrawn import is_pseudonym, pseudonyms, salt_of

_OF_PEOPLE = ("values", "people")


def roles_after(draft: Draft, study: Study, roles: pd.DataFrame) -> pd.DataFrame:
    """Builders who left take their pseudonyms, and those who came back their IDs."""
    people, ids = study.participants["participant_id"], roles["participant_id"]
    if (is_hidden := is_pseudonym(ids)).any():
        ids = ids.map(dict(zip(pseudonyms(salt_of(draft), people), people, strict=True))).fillna(ids)
    has_left = ~ids.isin(people) & ~is_hidden
    if (has_built := has_left & (roles["split"] != "test")).any():
        ids = ids.mask(has_built, pd.Series(pseudonyms(salt_of(draft), ids[has_built]), ids.index[has_built]))
    roles = roles.assign(participant_id=ids)[~has_left | has_built]
    return roles.sort_values("participant_id", ignore_index=True)


def with_relatives_named(before: Study, study: Study, run: Run, roles: pd.DataFrame) -> pd.DataFrame:
    """Someone is known for a relative through a builder, and must stay one after that builder has left."""
    with suppress(Damaged):  # This import may be mending who they were.
        split = roles_in(before, run)["split"]
        if not split.index[split.isin(["training", "validation"])].isin(people_by_id(study).index).all():
            relatives = pd.DataFrame(
                {"participant_id": split.index[split == "relative"], "split": "relative"}
            )
            return merged_roles([roles, relatives.reindex(columns=roles.columns, fill_value=False)])
    return roles


def forget_departed(draft: Draft, *, is_withdrawal: bool) -> None:
    """A withdrawal must reach every table, so damage stops it; an import passes over a damaged run."""
    study = draft.preview()
    for run in runs_of(study):
        with suppress(*([] if is_withdrawal else [Damaged])):
            draft.put_run(run.key, _without_departed(draft, study, run, is_withdrawal))


def _without_departed(draft: Draft, study: Study, run: Run, is_withdrawal: bool) -> Run:
    people, files = study.participants["participant_id"], dict(run.files)
    for table in files.keys() & _OF_PEOPLE:
        ids = pd.read_parquet(run_file(study, run, table), columns=["participant_id"])["participant_id"]
        # Format 1 kept its comparisons' people without their IDs, so a withdrawal takes them all.
        stays = ids.isin(people) | (ids.isna() & (not is_withdrawal))
        if not stays.all():
            files[table] = draft.stage_frame(pd.read_parquet(run_file(study, run, table))[stays])
    if "demographics" in files and files["people"] != run.files["people"]:
        extremes = dict.fromkeys(("min", "max"), float("nan"))  # Each is one person's value.
        files["demographics"] = draft.stage_frame(
            pd.read_parquet(run_file(study, run, "demographics")).assign(**extremes)
        )
    if run.details.get("holds_people") and "predictors" in files:
        roles = pd.read_parquet(run_file(study, run, "roles"))
        if (roles["fitted"] & ~roles["participant_id"].isin(people)).any():
            del files["predictors"]
    # Values can be computed again for whoever comes back; a model and results cannot.
    is_lessened = any(files.get(table) != run.files.get(table) for table in ("people", "predictors"))
    return replace(run, files=files, inputs={**run.inputs, **({DEPARTED: "yes"} if is_lessened else {})})
