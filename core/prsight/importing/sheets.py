"""Each phenotype table is kept as it was read, so that they can be added, replaced and removed singly."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from prsight.errors import InputError, StudyError
from prsight.importing.consent import Losses
from prsight.importing.phenotypes import Phenotypes, join_sheets
from prsight.importing.withdrawal import is_withdrawn
from prsight.labels import listed
from prsight.readers.columns import CATEGORY, IGNORE
from prsight.readers.visits import Sheet
from prsight.study.draft import Draft
from prsight.study.files import digest_of
from prsight.study.store import SHEET_PREFIX, Study

Entry = dict[str, Any]  # a table's name, roles, counts and notes, and the digests of its file and content
_PLACING = {"participant_id", "family_id", "visit", "visit_date", "age"}


def table_entries(study: Study) -> list[Entry]:
    """Tables that came with format 1 have their name and roles here, but no `table` of their own."""
    digests = {source["name"]: source["sha256"] for source in study.facts.get("sources", [])}
    joined = study.facts.get("phenotypes", {}).get("files", [])
    return list(
        study.facts.get("sheets") or ({**file, "sha256": digests.get(file["name"])} for file in joined)
    )


def table_contents(study: Study) -> pd.DataFrame:
    rows = [
        (entry["name"], entry["rows"], ", ".join(_kept_columns(entry["roles"])))
        for entry in table_entries(study)
    ]
    return pd.DataFrame(rows, columns=["table", "rows", "columns"])


def add_tables(draft: Draft, sheets: Sequence[Sheet], digests: Sequence[str], losses: Losses) -> None:
    new = [_entry(sheet, digest) for sheet, digest in zip(sheets, digests, strict=True)]
    kept, replaced = _kept_and_replaced(draft.base, sheets, new)
    notes = []
    for name, successor in replaced.items():
        if name == successor:
            losses.add(
                name, f"The study already has other phenotypes in {name}, which this file would replace."
            )
        else:
            losses.add(
                name,
                f"The study already has other phenotypes in {name}, for the same people and visits. "
                f"{successor} would replace it; to keep both, import them together.",
            )
            notes.append(f"No longer in the study: {name}.")
    for sheet, entry in zip(sheets, new, strict=True):
        ids = sheet.fields["participant_id"]
        sheet.leave_out(is_withdrawn(draft.preview(), ids, is_adni=sheet.is_adni), "withdrawn")
        entry |= {
            "left_out": dict(sheet.left_out),
            "table": SHEET_PREFIX + digest_of(sheet.name, entry["digest"]),
        }
        draft.put_frame(entry["table"], _frame(sheet))
    _stage_joined(draft, kept, new, sheets, notes)


def joined_with(study: Study, sheets: Sequence[Sheet]) -> Phenotypes:
    """What the study's tables would come to with these. Nothing is stored."""
    kept = _kept_and_replaced(study, sheets, [_entry(sheet, "") for sheet in sheets])[0]
    return join_sheets([*(_stored(study, old) for old in kept if "table" in old), *sheets])


def remove_table(draft: Draft, name: str) -> None:
    entries = table_entries(draft.base)
    kept = [entry for entry in entries if entry["name"] != name]
    if len(kept) == len(entries):
        known = ", ".join(entry["name"] for entry in entries) or "none"
        raise InputError(f"The study has no table named '{name}'. Its tables: {known}.")
    if not (kept or draft.base.has("genotypes") or draft.base.has("supplied")):
        raise StudyError(f"{name} is all that the study holds. Delete the study's folder instead.")
    _stage_joined(draft, kept, [], [], [f"No longer in the study: {name}."])


def _stage_joined(
    draft: Draft, kept: list[Entry], new: list[Entry], read: Sequence[Sheet], notes: list[str]
) -> None:
    if unstored := [entry["name"] for entry in kept if "table" not in entry]:
        raise StudyError(
            f"This study keeps {listed(unstored)} only as part of one joined table. Import all of its tables "
            "together once more; after that they can be added and removed one at a time."
        )
    entries = [*kept, *new]
    for table in draft.base.manifest["tables"]:
        if table.startswith(SHEET_PREFIX) and table not in {entry["table"] for entry in entries}:
            draft.drop(table)
    for table in ("visits", "reported", "unmatched_rows"):
        draft.drop(table)
    sources = [
        source for source in draft.preview().facts.get("sources", []) if source["part"] != "phenotypes"
    ]
    sources += [{"part": "phenotypes", "name": entry["name"], "sha256": entry["sha256"]} for entry in entries]
    draft.set_facts(sheets=entries or None, phenotypes=None, sources=sources)
    sheets = [*(_stored(draft.base, entry) for entry in kept), *read]
    if sheets := [sheet for sheet in sheets if len(sheet.fields)]:
        joined = join_sheets(sheets)
        if joined.visits is not None:
            draft.put_frame("visits", joined.visits)
        draft.put_frame("reported", joined.reported)
        draft.put_frame("unmatched_rows", joined.unmatched)
        draft.set_facts(phenotypes={**joined.facts, "notes": [*joined.facts["notes"], *notes]})


def _kept_columns(roles: Mapping[str, str]) -> list[str]:
    return [column if role == CATEGORY else role for column, role in roles.items() if role != IGNORE]


def _frame(sheet: Sheet) -> pd.DataFrame:
    measures = sheet.measures.set_axis(
        [f"measure {number}" for number in range(sheet.measures.shape[1])], axis=1
    )
    return pd.concat([sheet.fields, measures], axis=1).reset_index(names="row")


def _entry(sheet: Sheet, sha256: str) -> Entry:
    content = int(pd.util.hash_pandas_object(_frame(sheet), index=False).sum())
    columns = {"fields": list(sheet.fields), "measures": list(sheet.measures)}
    about = {name: getattr(sheet, name) for name in ("name", "roles", "rows", "is_adni", "repeated_visits")}
    return {
        **about,
        **columns,
        "notes": list(sheet.notes),
        "sha256": sha256,
        "digest": digest_of(content, columns, sheet.repeated_visits),
    }


def _stored(study: Study, entry: Mapping[str, Any]) -> Sheet:
    frame = pd.read_parquet(study.file(entry["table"])).set_index("row").rename_axis(None)
    measures = frame.drop(columns=entry["fields"]).set_axis(entry["measures"], axis=1)
    left_out = dict(entry["left_out"])
    if withdrawn_since := entry["rows"] - sum(left_out.values()) - len(frame):
        left_out["withdrawn"] = left_out.get("withdrawn", 0) + withdrawn_since
    fields, notes = frame[entry["fields"]].copy(), list(entry["notes"])
    return Sheet(
        entry["name"],
        entry["roles"],
        fields,
        measures,
        entry["rows"],
        left_out,
        notes,
        entry["is_adni"],
        entry["repeated_visits"],
    )


def _is_same(old: Entry, new: Entry) -> bool:
    key = "digest" if "digest" in old else "sha256"
    return bool(old[key] == new[key])


def _kept_and_replaced(
    study: Study, sheets: Sequence[Sheet], new: list[Entry]
) -> tuple[list[Entry], dict[str, str]]:
    """A table takes the place of the one of its name or, under a new name, of an earlier download of it."""
    entries = table_entries(study)
    names = {old["name"] for old in entries}
    renamed = [
        sheet
        for sheet, entry in zip(sheets, new, strict=True)
        if sheet.name not in names and not any(_is_same(old, entry) for old in entries)
    ]
    kept, replaced = [], {}
    for old in entries:
        if any(_is_same(old, entry) for entry in new):
            continue
        same_name = (sheet for sheet in sheets if sheet.name == old["name"])
        newer = (sheet for sheet in renamed if _is_newer_download(study, sheet, old))
        if successor := next(chain(same_name, newer), None):
            replaced[old["name"]] = successor.name
        else:
            kept.append(old)
    return kept, replaced


def _is_newer_download(study: Study, sheet: Sheet, old: Entry) -> bool:
    """Much the same columns, and most of its rows again. Other people or visits are a further table."""
    ours, theirs = (set(_kept_columns(roles)) - _PLACING for roles in (sheet.roles, old["roles"]))
    if 2 * len(ours & theirs) < len(ours | theirs):
        return False
    rows = pd.read_parquet(study.file(old.get("table", "participants")))
    key = [
        "participant_id",
        *[name for name in ("visit", "age") if name in rows and name in sheet.fields][:1],
    ]
    before, now = (pd.MultiIndex.from_frame(frame[key].round(1)) for frame in (rows, sheet.fields))
    return bool(len(before)) and bool(before.isin(now).mean() > 0.5)
