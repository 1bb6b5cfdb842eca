"""The manifest on disk. It has a checksum, and a second copy stands in when it is lost or damaged."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from prsight.errors import StudyError
from prsight.schema import FORMAT_VERSION
from prsight.study.files import MANIFEST, digest_of, to_json, write_atomically

COPY = f"tables/{MANIFEST}"
_JOURNAL = "tables/journal.json"


def is_study(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / COPY).exists()


def read_manifest(folder: Path) -> dict[str, Any]:
    for name in (MANIFEST, COPY):
        if manifest := sound_manifest(folder / name):
            return manifest
    if is_study(folder) or unaccounted_files(folder, {}):
        raise StudyError(
            f"The manifest of the study at {folder} is lost or damaged, and so is its copy. Its data are "
            f"still in tables/, and nothing will be deleted. Restore {MANIFEST} from a backup, or import "
            "into a new folder."
        )
    raise StudyError(f"There is no study at {folder}. Make one with `prsight import` or `prsight demo`.")


def sound_manifest(file: Path) -> dict[str, Any] | None:
    try:
        manifest: dict[str, Any] = json.loads(file.read_bytes())
        version = int(manifest["format_version"])
    except PermissionError as error:
        raise StudyError(f"Cannot read {file}: {error.strerror}.") from error
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if version > FORMAT_VERSION:
        raise StudyError(
            f"The study at {file.parent} has format version {version}, from a newer PRSight; "
            f"this one reads up to version {FORMAT_VERSION}. Upgrade PRSight to open it."
        )
    checksum = manifest.pop("checksum", None)
    return manifest if checksum == digest_of(manifest) or (version, checksum) == (1, None) else None


def write_manifest(folder: Path, manifest: Mapping[str, Any], scratch: Path | None = None) -> None:
    """The copy goes first, so that it is never the older of the two."""
    content = to_json({**manifest, "checksum": digest_of(manifest)}).encode()
    for name in (COPY, MANIFEST):
        write_atomically(folder / name, content, scratch=scratch, sync=True)


def file_lists(manifest: Mapping[str, Any]) -> list[dict[str, str]]:
    of_runs = (entry["files"] for entry in manifest.get("runs", {}).values())
    return [manifest.get("tables", {}), *of_runs, *manifest.get("builders", {}).values()]


def file_names(manifest: Mapping[str, Any]) -> set[str]:
    return {Path(file).name for files in file_lists(manifest) for file in files.values()}


def note_in_journal(folder: Path, names: set[str], scratch: Path | None = None) -> None:
    """Name the files that a commit adds or lets go, before it does. No other file is ever deleted."""
    content = to_json(sorted(names | _journal(folder))).encode()
    write_atomically(folder / _JOURNAL, content, scratch=scratch, sync=True)


def remove_unused_files(folder: Path, manifest: Mapping[str, Any]) -> None:
    for name in _journal(folder) - file_names(manifest):
        (folder / "tables" / name).unlink(missing_ok=True)
    (folder / _JOURNAL).unlink(missing_ok=True)


def unaccounted_files(folder: Path, manifest: Mapping[str, Any]) -> list[str]:
    """What lies in `tables/` that neither the manifest nor an interrupted commit knows of."""
    own = file_names(manifest) | _journal(folder) | {MANIFEST, Path(_JOURNAL).name}
    return sorted(f"tables/{file.name}" for file in folder.glob("tables/*") if file.name not in own)


def _journal(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return {Path(name).name for name in json.loads((folder / _JOURNAL).read_bytes())}
    return set()
