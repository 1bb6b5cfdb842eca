"""Opening a study of format 1. Nothing is refitted, and the manifest is replaced last, in one rename."""

import atexit
import json
import os
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from prsight.errors import StudyError
from prsight.genetics.families import sample_links
from prsight.schema import FORMAT_VERSION
from prsight.study.columns import column_digests
from prsight.study.files import MANIFEST, to_json, write_atomically
from prsight.study.format_1 import VIEW_NAMES, OldStudy
from prsight.study.migration_runs import migrate_runs
from prsight.study.people import among_participants, entry_ages, family_column, follow_up_ends


def migrated(folder: Path) -> dict[str, Any]:
    """The study's manifest in the present format. A study that cannot be written to is left as it is."""
    try:
        if not _is_writable(folder):
            return _migrated_aside(folder, (folder / MANIFEST).read_bytes())
        (folder / "scratch").mkdir(exist_ok=True)
        with FileLock(folder / "scratch" / "commit"):
            manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format_version"] < FORMAT_VERSION:  # unless another process came first
                manifest = _migrate(OldStudy(folder, manifest, folder))
                write_atomically(folder / MANIFEST, to_json(manifest).encode(), sync=True)
                shutil.rmtree(folder / "results", ignore_errors=True)
            return manifest
    except (OSError, ValueError, KeyError) as error:
        raise StudyError(
            f"The study at {folder} could not be brought to format {FORMAT_VERSION}. Nothing is lost: {error}"
        ) from error


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK)


@lru_cache(maxsize=4)
def _migrated_aside(folder: Path, manifest: bytes) -> dict[str, Any]:
    aside = Path(tempfile.mkdtemp(prefix="prsight-"))
    atexit.register(shutil.rmtree, aside, ignore_errors=True)
    return _migrate(OldStudy(folder, json.loads(manifest), aside))


def _migrate(old: OldStudy) -> dict[str, Any]:
    visits = old.table("visits")
    people, kin = _people_and_kin(old, visits)
    tables = {**old.manifest["tables"], "participants": old.write(people), "kin": old.write(kin)}
    columns = column_digests(tables, people, visits, old.table("gwas_members"))
    runs, builders = migrate_runs(old, columns)
    manifest = {
        "format_version": FORMAT_VERSION,
        "facts": {name: fact for name, fact in old.manifest["facts"].items() if name != "unscored"},
        "tables": tables,
        "columns": columns,
        "runs": runs,
        "builders": builders,
        **_pins(old),
    }
    return dict(json.loads(to_json(manifest)))


def _people_and_kin(old: OldStudy, visits: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Format 1 followed people to visits without a diagnosis, and left oversized families whole."""
    people = old.read(old.manifest["tables"]["participants"]).set_index("participant_id")
    kin = pd.DataFrame({"id1": [], "id2": [], "strength": []}).astype({"id1": object, "id2": object})
    if (samples := old.table("samples")) is not None:
        genotyped = people["sample_index"].dropna().astype(int)
        participant_of = pd.Series(genotyped.index, samples["sample_id"].to_numpy()[genotyped])
        kin = among_participants(sample_links(old.table("relatives"), samples), participant_of)
    reported = old.table("reported")
    reported = pd.DataFrame() if reported is None else reported.set_index("participant_id")
    supplied = reported.reindex(index=people.index, columns=["last_contact_age"])["last_contact_age"]
    visits = pd.DataFrame() if visits is None else visits
    people["last_contact_age"] = follow_up_ends(people, supplied, visits)
    people["entry_age"] = entry_ages(people, visits)
    people["family"] = family_column(people, kin)
    return people.reset_index(), kin


def _pins(old: OldStudy) -> dict[str, str]:
    """Renaming twice does no harm, so a migration that is cut short after this can be run again."""
    if not (file := old.folder / "pins.json").exists():
        return {}
    text = file.read_text(encoding="utf-8")
    for before, now in VIEW_NAMES.items():
        text = text.replace(f'"view": "{before}"', f'"view": "{now}"')
    write_atomically(old.target / "pins.json", text.encode(), sync=True)
    return {"pins": old.entry(old.target / "pins.json")}
