"""A study's runs: finding them, reading their tables, and telling whether their data still stand."""

from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prsight.errors import NotApplicable
from prsight.labels import listed
from prsight.study.columns import column_in_words
from prsight.study.records import COMMANDS, Form, Run
from prsight.study.store import MAKE_AGAIN, Study, parquet_source
from prsight.versions import versions

if TYPE_CHECKING:
    import pandas as pd


def provenance(study: Study, columns: Iterable[str] = ()) -> dict[str, Any]:
    """The fields of a run that finishes now, having read these columns."""
    inputs = {column: study.column_digests.get(column, "") for column in columns}
    return {"inputs": inputs, "versions": versions(), "finished": date.today().isoformat()}


@lru_cache(maxsize=8)
def _runs(study: Study) -> tuple[Run, ...]:
    runs = [
        Run(
            **{
                **entry,
                "forms": tuple(Form(**form) for form in entry["forms"]),
                "gwas_sources": tuple(entry["gwas_sources"]),
            }
        )
        for entry in study.manifest["runs"].values()
    ]
    return tuple(sorted(runs, key=lambda run: (list(COMMANDS).index(run.method), run.is_named)))


def runs_of(study: Study, *methods: str) -> list[Run]:
    return [run for run in _runs(study) if run.method in (methods or COMMANDS)]


def find_run(study: Study, key: str) -> Run | None:
    return next((run for run in _runs(study) if run.key == key), None)


def changed_inputs(study: Study, run: Run) -> list[str]:
    """In words, what the run read that is no longer as it was."""
    changed = [name for name, digest in run.inputs.items() if study.column_digests.get(name, "") != digest]
    return list(dict.fromkeys(map(column_in_words, changed)))


def change_notes(study: Study, run: Run) -> tuple[str, ...]:
    """The label that goes wherever a run made from other data is used."""
    if not (changed := changed_inputs(study, run)):
        return ()
    what = listed(changed if len(changed) <= 4 else [*changed[:3], f"{len(changed) - 3} other columns"])
    return (f"The run '{run.name}' was made before the data changed ({what}).",)


def run_file(study: Study, run: Run, table: str) -> Path:
    if table not in run.files:
        raise NotApplicable(f"This run has no {table.replace('_', ' ')}.")
    return study.sound(run.files[table], f"the table '{table}' of '{run.name}'", MAKE_AGAIN)


def run_source(study: Study, run: Run, table: str) -> str:
    """SQL that reads one of a run's tables."""
    return parquet_source(run_file(study, run, table))


def run_table(study: Study, run: Run, table: str) -> "pd.DataFrame":
    return study.query(f"SELECT * FROM {run_source(study, run, table)}")
