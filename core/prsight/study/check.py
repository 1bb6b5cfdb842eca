"""Verifying everything that a study stores."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
from filelock import FileLock

from prsight.errors import Damaged, StudyError
from prsight.progress import Progress, silent
from prsight.study import manifest as on_disk
from prsight.study.draft import Draft, remove_abandoned_drafts
from prsight.study.files import MANIFEST
from prsight.study.redoing import redone_after_a_change
from prsight.study.runs import run_file, runs_of
from prsight.study.store import Study, StudyLike, as_study

Finding = tuple[str, str, str]  # a file, its status, and what to do


@redone_after_a_change
def check(study: StudyLike, *, progress: Progress = silent) -> pd.DataFrame:
    """A row a file: `file`, `status` (sound, mended, damaged or unknown) and `advice`.

    What can be mended without the original files is: the manifest from its copy, and the cache.
    What killed commands left behind is deleted.
    """
    study = as_study(study)
    findings = list(_manifests(study))
    with suppress(OSError), FileLock(study.path / "scratch" / "commit"):
        remove_abandoned_drafts(study.path)
    for number, (table, file) in enumerate(study.manifest["tables"].items()):
        progress(number / len(study.manifest["tables"]), f"Verifying {table}")
        findings.append((file, *_verdict(study, table)))
    findings += _runs(study)
    findings += [
        (file, "unknown", "PRSight did not put it there or no longer knows it, and will not delete it.")
        for file in on_disk.unaccounted_files(study.path, study.manifest)
    ]
    for file in study.path.glob("results/*/*.*"):
        if file.suffix != ".tmp" and not _is_sound_zip(file):
            with suppress(OSError):
                file.unlink()
            findings.append((file.relative_to(study.path).as_posix(), "mended", "It will be computed again."))
    return pd.DataFrame(findings, columns=["file", "status", "advice"]).drop_duplicates(
        "file", ignore_index=True
    )


def _manifests(study: Study) -> Iterator[Finding]:
    if (on_disk.sound_manifest(study.path / MANIFEST) or {}).get("format_version") == 1:
        return  # It is read-only, and was migrated aside.
    lost = [name for name in (MANIFEST, on_disk.COPY) if not on_disk.sound_manifest(study.path / name)]
    verdict = ("mended", "It was restored from the other copy.")
    if lost:
        try:
            with Draft(study.path):
                pass
        except StudyError as error:
            verdict = ("damaged", f"The other copy stands in. {error}")
    for name in (MANIFEST, on_disk.COPY):
        yield (name, *verdict) if name in lost else (name, "sound", "")


def _verdict(study: Study, table: str) -> tuple[str, str]:
    try:
        study.verify(table)
    except Damaged as error:
        return "damaged", str(error)
    return "sound", ""


def _runs(study: Study) -> Iterator[Finding]:
    for run in runs_of(study):
        for table, file in run.files.items():
            try:
                run_file(study, run, table)
                yield file, "sound", ""
            except Damaged as error:
                yield file, "damaged", str(error)
    for entry in study.manifest["builders"].values():
        for file in entry.values():
            try:
                study.remembered(file)
                yield file, "sound", ""
            except Damaged as error:
                yield file, "damaged", str(error)


def _is_sound_zip(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.testzip() is None
    except FileNotFoundError:  # evicted meanwhile
        return True
    except Exception:  # Damage takes any form.
        return False
