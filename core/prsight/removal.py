"""Removing something from a study: a score or a run, one table, or people who have withdrawn."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from prsight.analyses.builders import in_gwas_of, roles_in
from prsight.analyses.inventory import remove_runs
from prsight.analyses.selection import people_by_id
from prsight.errors import InputError
from prsight.importing.sheets import remove_table
from prsight.importing.withdrawal import drop_withdrawn, id_forms, is_barred, record_withdrawal
from prsight.intake import link_and_score
from prsight.labels import listed
from prsight.progress import Progress, part, silent
from prsight.readers.members import read_members
from prsight.study import library
from prsight.study.draft import Draft
from prsight.study.manifest import unaccounted_files
from prsight.study.runs import runs_of
from prsight.study.store import Study, StudyLike, as_study

People = str | PathLike[str] | Sequence[str]  # a file with an ID a line, or the IDs
_SAME_GENOTYPES = 0.354  # KING's kinship for duplicates and identical twins


@dataclass(frozen=True)
class Withdrawal:
    """What withdrawing some IDs would do."""

    people: tuple[set[str], ...]  # each one's IDs, as the study has them or else as typed
    found: tuple[str, ...]
    already: int
    strangers: tuple[str, ...]
    copies: tuple[str, ...]  # others with the same genotypes as one of them
    built: tuple[str, ...]  # the scores that they helped to build

    @property
    def remarks(self) -> list[str]:
        built = (
            f"They helped to build {listed(self.built)}. What was fitted stays, unless a model holds its "
            "people; train again to be rid of it."
        )
        named = {
            "They are": self.found,
            "Not in the study, and kept out of later imports": self.strangers,
            "These have the same genotypes as one of them, and stay": self.copies,
        }
        return [
            *(
                f"{words}: {', '.join(ids[:20])}{' and others' * (len(ids) > 20)}."
                for words, ids in named.items()
                if ids
            ),
            *([built if self.built else "They helped to build no score."] if self.found else []),
            *([f"Already withdrawn: {self.already:,}."] if self.already else []),
        ]


def remove(
    study: StudyLike,
    name: str | None = None,
    *,
    participants: People | None = None,
    table: str | None = None,
    protocol: str | None = None,
    outcome: str | None = None,
    progress: Progress = silent,
) -> Study:
    """Remove the score or run `name` (`protocol` and `outcome` narrow it), a `table`, or `participants`.

    Of participants nothing is left but a salted digest of their IDs, which keeps them out of later imports.
    """
    if sum(what is not None for what in (name, participants, table)) != 1:
        raise InputError("Name one thing to remove: a score or a run, --participants or --table.")
    if name is None and (protocol or outcome):
        raise InputError("--protocol and --outcome go with the name of a score or a run.")
    with Draft(as_study(study).path) as draft:
        if name is not None:
            remove_runs(draft, name.strip(), protocol, outcome)
        elif table is not None:
            remove_table(draft, table)
            progress(0.5, "Matching IDs")
            link_and_score(draft)
        elif participants is not None:
            _withdraw(draft, plan_withdrawal(draft.base, participants), progress)
    if participants is not None:
        _remove_working_files(draft.study, keep=participants)
    return draft.study


def plan_withdrawal(study: Study, participants: People | pd.DataFrame) -> Withdrawal:
    """A frame is that of `read_members`."""
    if isinstance(participants, str | PathLike):
        participants = read_members(Path(participants).expanduser())
    if not isinstance(participants, pd.DataFrame):
        participants = pd.DataFrame({"id": [str(name).strip() for name in participants]}, dtype=object)
    typed = participants.reindex(columns=["id", "family"]).astype(object).fillna("").drop_duplicates()
    if (typed := typed[typed["id"] != ""]).empty:
        raise InputError("The list of participants is empty.")
    forms, everyone = id_forms(study, typed), people_by_id(study).index
    if not any(forms):
        raise InputError(
            f'None of these IDs is in the study: the list has "{typed["id"].iloc[0]}" '
            f'where it has "{everyone[0]}".'
        )
    known = list(dict.fromkeys(frozenset(ids) for ids in forms if ids))
    is_new = ~is_barred(study, pd.Series([min(ids) for ids in known]))
    found = [min(ids, key=lambda name: (name not in everyone, name)) for ids in compress(known, is_new)]
    strangers = [name for name, ids in zip(typed["id"], forms, strict=True) if not ids]
    people = (*map(set, known), *({name} for name in strangers))
    built = _built_by(study, everyone.isin(found))
    return Withdrawal(
        people, tuple(found), int((~is_new).sum()), tuple(strangers), _copies_of(study, found), built
    )


def _built_by(study: Study, people: np.ndarray) -> tuple[str, ...]:
    built: list[str] = []
    for run in runs_of(study):
        builds = in_gwas_of(study, run.gwas_sources)
        if "roles" in run.files:
            builds = builds | roles_in(study, run)["split"].isin(["training", "validation"])
        built += run.scores if (builds & people).any() else ()
    return tuple(dict.fromkeys(built))


def _copies_of(study: Study, people: list[str]) -> tuple[str, ...]:
    pairs = study.table("kin").query(f"strength > {_SAME_GENOTYPES}")[["id1", "id2"]]
    linked = set(pairs[pairs.isin(people).any(axis=1)].to_numpy().ravel())
    return tuple(sorted(linked.intersection(people_by_id(study).index).difference(people)))


def leftovers(study: Study) -> list[str]:
    """What a withdrawal cannot answer for."""
    files = unaccounted_files(study.path, study.manifest)
    unknown = [f"The study does not know {listed(files)}, and has left it as it is."] * bool(files)
    busy = "Another command may hold their data until it ends. If it is killed, run `prsight check`."
    return unknown + [busy] * any(study.path.glob("scratch/*.lock"))


def _withdraw(draft: Draft, withdrawal: Withdrawal, progress: Progress) -> None:
    record_withdrawal(draft, withdrawal.people)
    drop_withdrawn(draft, part(progress, 0, 0.8))
    progress(0.8, "Taking them out of scores and results")
    link_and_score(draft, is_withdrawal=True)


def _remove_working_files(study: Study, keep: People) -> None:
    """Cached results, what DuckDB spilled, the messages and logs of jobs, and uploads that were abandoned."""
    for folder in (study.path / "results", study.path / "scratch" / "spill"):
        shutil.rmtree(folder, ignore_errors=True)
    for log in study.path.glob("jobs/*.log"):
        log.write_bytes(b"")
    for record in study.path.glob("jobs/*.json"):
        with suppress(FileNotFoundError):
            if b'"state": "running"' not in record.read_bytes():
                record.unlink()
    own = Path(keep).resolve() if isinstance(keep, str | PathLike) else Path()
    for folder in library.uploads_for(study.path):
        if not own.is_relative_to(folder):
            shutil.rmtree(folder, ignore_errors=True)
