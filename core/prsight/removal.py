"""Removing something from a study: a score or a run, one table, or people who have withdrawn."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from prsight.analyses.builders import in_gwas_of, roles_in
from prsight.analyses.inventory import remove_runs
from prsight.analyses.selection import people_by_id
from prsight.errors import InputError
from prsight.importing.sheets import remove_table
from prsight.importing.withdrawal import drop_withdrawn, id_forms, is_withdrawn, record_withdrawal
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


@dataclass(frozen=True)
class Withdrawal:
    """What withdrawing some IDs would do."""

    people: tuple[set[str], ...]  # each one's IDs, as typed and as the study has them
    found: int
    already: int
    strangers: tuple[str, ...]
    built: tuple[str, ...]  # the scores that they helped to build

    @property
    def remarks(self) -> list[str]:
        built = (
            f"They helped to build {listed(self.built)}, whose weights stay; train again to be rid of that."
        )
        strangers = f"Not in the study, and kept out of later imports: {', '.join(self.strangers[:10])}"
        return [
            *([built if self.built else "They helped to build no score."] if self.found else []),
            *([f"Already withdrawn: {self.already:,}."] if self.already else []),
            *([f"{strangers}{' and others' * (len(self.strangers) > 10)}."] if self.strangers else []),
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


def plan_withdrawal(study: Study, participants: People) -> Withdrawal:
    if isinstance(participants, str | PathLike):
        participants = list(read_members(Path(participants).expanduser())["id"])
    typed = pd.Series(
        list(dict.fromkeys(filter(None, (str(name).strip() for name in participants)))), dtype=object
    )
    if typed.empty:
        raise InputError("The list of participants is empty.")
    forms, already = id_forms(study, list(typed)), is_withdrawn(study, typed)
    found = {frozenset(ids) for ids in forms.values() if ids}
    if not (found or already.any()):
        example = study.participants["participant_id"].iloc[0]
        raise InputError(
            f'None of these IDs is in the study: the list has "{typed[0]}" where it has "{example}".'
        )
    leaves = people_by_id(study).index.isin([name for ids in found for name in ids])
    built: list[str] = []
    for run in runs_of(study):
        builds = in_gwas_of(study, run.gwas_sources)
        if "roles" in run.files:
            builds = builds | roles_in(study, run)["split"].isin(["training", "validation"])
        built += run.scores if (builds & leaves).any() else ()
    strangers = tuple(name for name in typed[~already] if not forms[name])
    people = tuple({name, *forms[name]} for name in typed)
    return Withdrawal(people, len(found), int(already.sum()), strangers, tuple(dict.fromkeys(built)))


def leftovers(study: Study) -> list[str]:
    """What a withdrawal cannot answer for."""
    files = unaccounted_files(study.path, study.manifest)
    return [f"The study does not know {listed(files)}, and has left it as it is."] if files else []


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
