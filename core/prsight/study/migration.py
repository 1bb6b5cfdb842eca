"""Opening a study of format 1. Nothing is refitted, and the manifest is replaced last, in one rename."""

import atexit
import json
import os
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from prsight.errors import StudyError
from prsight.genetics.calls import GenotypeBlock, spans
from prsight.genetics.families import sample_links
from prsight.genetics.tallies import tally
from prsight.schema import FORMAT_VERSION
from prsight.study.columns import column_digests
from prsight.study.files import MANIFEST, to_json, write_atomically
from prsight.study.format_1 import VIEW_NAMES, OldStudy
from prsight.study.genotype_file import checksum_table, genotype_rows, piece_sums
from prsight.study.manifest import note_in_journal, read_manifest, remove_unused_files, write_manifest
from prsight.study.migration_runs import migrate_runs
from prsight.study.people import among_participants, entry_ages, family_column, follow_up_ends


def migrated(folder: Path) -> dict[str, Any]:
    """The study's manifest in the present format. A study that cannot be written to is left as it is."""
    try:
        if not _is_writable(folder):
            return _migrated_aside(folder, (folder / MANIFEST).read_bytes())
        (folder / "scratch").mkdir(exist_ok=True)
        with FileLock(folder / "scratch" / "commit"):
            manifest = read_manifest(folder)
            if manifest["format_version"] < FORMAT_VERSION:  # unless another process came first
                manifest = _migrate(OldStudy(folder, manifest, folder))
                # Format 1 kept replaced files for a while.
                note_in_journal(folder, {file.name for file in folder.glob(f"tables/{'?' * 32}.parquet")})
                write_manifest(folder, manifest)
                remove_unused_files(folder, manifest)
                shutil.rmtree(folder / "results", ignore_errors=True)
            return manifest
    except (OSError, ValueError, KeyError, TypeError) as error:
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
    if "genotypes" in tables:
        tables["genotype_checksums"] = old.write(_checksums(old))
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


def _checksums(old: OldStudy) -> pd.DataFrame:
    """Format 1 had none. A run of rows gets one only if it still gives the frequencies stored at import."""
    facts, file = old.manifest["facts"]["genotypes"], old.folder / old.manifest["tables"]["genotypes"]
    passing = old.read(old.manifest["tables"]["samples"])["qc"].eq("pass").to_numpy()
    stored = old.read(old.manifest["tables"]["variants"], ["alt_frequency"])["alt_frequency"].to_numpy(float)
    sums = []
    try:
        rows = genotype_rows(file)
        for span in spans(rows.n_rows, rows.run_rows):
            variants = np.arange(span.start, span.stop)
            block = GenotypeBlock(variants, rows.read(variants), facts["packed"], facts["n_samples"])
            is_sound = np.allclose(
                tally(block, passing).alt_frequency, stored[variants], 0, 1e-6, equal_nan=True
            )
            sums += [value * is_sound for value in piece_sums(block.data)]
        return checksum_table(sums, rows)
    except (OSError, ValueError):  # The study opens, and says that its genotypes are damaged.
        return pd.DataFrame({"checksum": np.zeros(1, np.uint64)})


def _pins(old: OldStudy) -> dict[str, str]:
    """Renaming twice does no harm, so a migration that is cut short after this can be run again."""
    if not (file := old.folder / "pins.json").exists():
        return {}
    text = file.read_text(encoding="utf-8")
    for before, now in VIEW_NAMES.items():
        text = text.replace(f'"view": "{before}"', f'"view": "{now}"')
    write_atomically(old.target / "pins.json", text.encode(), sync=True)
    return {"pins": old.entry(old.target / "pins.json")}
