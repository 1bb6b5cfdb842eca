"""Ready-made scores, and lists of the people in a score's own GWAS, kept under the IDs they came with."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from prsight.errors import InputError
from prsight.importing.consent import Losses
from prsight.importing.withdrawal import is_withdrawn
from prsight.readers.column_map import ColumnMap
from prsight.readers.members import read_members
from prsight.readers.supplied_scores import read_scores
from prsight.study.draft import Draft
from prsight.study.integrity import is_intact
from prsight.study.records import SUPPLIED, Form, Run, run_key
from prsight.study.runs import runs_of
from prsight.study.saving import FinishedRun, stage_run
from prsight.study.scores import ML_PRS

_KEY = ["score", "threshold", "id"]


def import_scores(draft: Draft, paths: Sequence[Path], column_map: ColumnMap, losses: Losses) -> list[str]:
    """Files may hold different scores, or one score for different people. Returns their columns."""
    files = [read_scores(path, column_map) for path in paths]
    given = pd.concat([file.values.assign(source=file.name) for file in files], ignore_index=True)
    # PRSice writes its best score and its score at every threshold under one name.
    is_clash = given["threshold"].notna() & given["score"].isin(
        given["score"][given["threshold"].isna()].unique()
    )
    given.loc[is_clash, "score"] += " (all thresholds)"
    given = given.drop_duplicates([*_KEY, "raw"])
    if len(repeated := given[given.duplicated(_KEY, keep=False)].sort_values(_KEY)):
        first, second = repeated.iloc[0], repeated.iloc[1]
        raise InputError(
            f'{first["source"]} and {second["source"]} give "{first["id"]}" different values of '
            f'"{first["score"]}". Rename one of the scores.'
        )
    study = draft.preview()
    others = {run.name for run in runs_of(study, SUPPLIED)} - set(given["score"])
    # A damaged table is mended by giving all of its scores again.
    if study.has("supplied") and (others or is_intact(study.path / study.manifest["tables"]["supplied"])):
        earlier = study.table("supplied")
        again = earlier["score"].isin(given["score"].unique())
        _check_unchanged(earlier[again], given[~is_withdrawn(study, given["id"])], losses)
        given = pd.concat([earlier[~again], given])
    draft.put_frame("supplied", given.sort_values(_KEY))
    draft.set_facts(supplied={**study.facts.get("supplied", {}), **{file.name: file.notes for file in files}})
    return [column for file in files for column in file.columns]


def _check_unchanged(earlier: pd.DataFrame, given: pd.DataFrame, losses: Losses) -> None:
    both = pd.concat([earlier, given[given["score"].isin(earlier["score"].unique())]])
    for name in both.drop_duplicates([*_KEY, "raw"], keep=False)["score"].unique():
        loss = f'The study already has a different score named "{name}". To keep both, rename this one.'
        losses.add(f"score {name}", loss)


def stage_supplied(draft: Draft, supplied: pd.DataFrame) -> None:
    """`supplied` has its participant IDs by now."""
    for run in runs_of(draft.preview(), SUPPLIED):
        draft.put_run(run.key, None)
    for name, rows in supplied.groupby("score"):
        if name == ML_PRS:
            raise InputError(f'The name "{name}" is kept for the study\'s own score. Rename that column.')
        raw = {}
        for threshold, values in rows.groupby("threshold", dropna=False):
            values = values.drop_duplicates(["participant_id", "raw"]).set_index("participant_id")
            if not values.index.is_unique:
                person = values.index[values.index.duplicated()][0]
                raise InputError(f'Two files give participant "{person}" different values of "{name}".')
            raw[Form(name, None if pd.isna(threshold) else threshold)] = values["raw"]
        # The strictest by default: choosing by how well it predicts these people would flatter it.
        chosen = min((form.threshold for form in raw if form.threshold is not None), default=None)
        details = {"sources": list(rows["source"].unique())}
        run = Run(
            run_key(SUPPLIED, name),
            name,
            SUPPLIED,
            chosen_threshold=chosen,
            gwas_sources=(name,),
            details=details,
        )
        stage_run(draft, FinishedRun(run, raw))


def import_members(draft: Draft, path: Path, known: Sequence[str], *, replace: bool) -> None:
    """Lists add up unless they are replaced: forgetting a member would flatter the score."""
    listed = read_members(path).assign(source=path.name)
    if "score" not in listed:
        named = [name for name in known if name.casefold() == path.name.partition(".")[0].casefold()] or known
        if len(named) != 1:
            raise InputError(
                f"{path.name} does not say which score's GWAS these people were in. Add a score column, or "
                f"name the file after the score. The study's scores: {', '.join(known) or 'none'}."
            )
        listed["score"] = named[0]
    if unknown := sorted(set(listed["score"]) - set(known)):
        raise InputError(
            f'{path.name} names the score "{unknown[0]}", which the study does not have yet. '
            f"Its scores: {', '.join(known) or 'none'}."
        )
    study = draft.preview()
    # A damaged list is mended by giving its only file again.
    sources = {
        source["name"] for source in study.facts.get("sources", []) if source["part"] == "gwas_members"
    }
    if study.has("listed_members") and (
        is_intact(study.path / study.manifest["tables"]["listed_members"])
        or not (replace or sources == {path.name})
    ):
        earlier = study.table("listed_members")
        listed = pd.concat([earlier[~(earlier["score"].isin(listed["score"]) & replace)], listed])
    listed = listed[["source", "score", "id"]].drop_duplicates(["score", "id"])
    draft.put_frame("listed_members", listed.sort_values(["score", "id"]))
