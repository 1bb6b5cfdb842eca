"""Changes to a study, staged aside and committed by one rename of the manifest."""

import copy
import errno
import json
import os
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from prsight.errors import StudyError
from prsight.schema import FORMAT_VERSION
from prsight.study import manifest as on_disk
from prsight.study.files import MANIFEST, digest_of, file_digest, prepare_folder, to_json, write_parquet
from prsight.study.store import Study

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_PARTS = ("facts", "tables", "columns", "runs", "builders")


def is_disk_full(error: BaseException) -> bool:
    # DuckDB and Arrow report it only in their message.
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


class Draft:
    """`with Draft(path) as draft:` commits on a clean exit; any other leaves the study as it was.

    Long work is staged while others go on. Whatever depends on the study's runs comes after `settle`.
    """

    study: Study

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self._folder = self.path / "scratch" / uuid.uuid4().hex
        self._owner = FileLock(self._folder.with_suffix(".lock"))
        self._turn = FileLock(self.path / "scratch" / "commit")
        self._changes: dict[str, dict[str, Any]] = {part: {} for part in _PARTS}

    def __enter__(self) -> "Draft":
        self._is_new = not self.path.exists()
        self.base = self._on_disk()
        try:
            prepare_folder(self.path)
            with self._turn:
                remove_abandoned_drafts(self.path)
                self._owner.acquire()
            self._folder.mkdir()
        except OSError as error:
            raise StudyError(f"Cannot write to {self.path}: {error.strerror}.") from error
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is not None:
                raise error
            self._commit()
        except Exception as failure:
            if is_disk_full(failure):
                raise StudyError(
                    f"The disk that holds {self.path} is full. Free some space and try again; "
                    "the study is as it was."
                ) from failure
            raise
        finally:
            self._clean_up()

    def settle(self) -> Study:
        """The study as it now is, and as it stays until this draft ends: other writers wait from here on."""
        if not self._turn.is_locked:
            self._turn.acquire()
            current = self._on_disk()
            if self._changes["tables"] and current.manifest["tables"] != self.base.manifest["tables"]:
                raise StudyError("Another import changed this study meanwhile. Run this one again.")
            self.base = current
        return self.base

    def scratch(self, name: str) -> Path:
        """Where to write a file of one's own; it is removed with the draft."""
        return self._folder / name

    def stage_file(self, file: Path, digest: str | None = None) -> str:
        """Name a Parquet file in the scratch folder by its content; returns its manifest entry."""
        staged = file.replace(self._folder / f"{(digest or file_digest(file))[:32]}.parquet")
        return staged.relative_to(self.path).as_posix()

    def stage_frame(self, frame: "pd.DataFrame | pa.Table") -> str:
        write_parquet(frame, file := self.scratch(f"{uuid.uuid4().hex}.tmp"))
        return self.stage_file(file)

    def put_file(self, name: str, file: Path, digest: str | None = None) -> None:
        self._changes["tables"][name] = self.stage_file(file, digest)

    def put_frame(self, name: str, frame: "pd.DataFrame") -> None:
        self._changes["tables"][name] = self.stage_frame(frame)

    def drop(self, name: str) -> None:
        self._changes["tables"][name] = None

    def set_facts(self, **facts: Any) -> None:
        """Facts are JSON; None removes one."""
        self._changes["facts"].update(json.loads(to_json(facts)))

    def set_columns(self, digests: Mapping[str, str]) -> None:
        self._changes["columns"] = {**dict.fromkeys(self.base.column_digests), **digests}

    def put_run(self, key: str, run: object) -> None:
        """None removes the run."""
        self._changes["runs"][key] = json.loads(to_json(run))

    def remember_builders(self, signature: str, roles: str, replacing: str | None = None) -> None:
        """Keep who built some weights, to know them again when the weights come back as a file."""
        key = replacing or digest_of(Path(signature).stem, Path(roles).stem)
        self._changes["builders"][key] = {"signature": signature, "roles": roles}

    def forget_builders(self, key: str) -> None:
        self._changes["builders"][key] = None

    def preview(self) -> Study:
        """The study as it would be if committed now."""
        manifest = dict(self.base.manifest)
        for part, changes in self._changes.items():
            merged = {**manifest[part], **changes}
            manifest[part] = {key: value for key, value in merged.items() if value is not None}
        return Study(self.path, copy.deepcopy(manifest))

    def _on_disk(self) -> Study:
        if on_disk.is_study(self.path) or on_disk.unaccounted_files(self.path, {}):
            return Study.open(self.path)
        return Study(self.path, {"format_version": FORMAT_VERSION, **{part: {} for part in _PARTS}})

    def _commit(self) -> None:
        before, manifest = self.settle().manifest, self.preview().manifest
        on_disk.note_in_journal(
            self.path, on_disk.file_names(before) ^ on_disk.file_names(manifest), self._folder
        )
        for files in on_disk.file_lists(manifest):
            files.update({name: self._move_into_tables(file) for name, file in files.items()})
        on_disk.write_manifest(self.path, manifest, self._folder)
        self.study = Study(self.path, manifest)
        # In this order: a reader stores no result once the files that it read have gone.
        on_disk.remove_unused_files(self.path, manifest)
        for folder in (self.path / "results").glob("*/"):
            if folder != self.study.results_folder:
                shutil.rmtree(folder, ignore_errors=True)

    def _move_into_tables(self, file: str) -> str:
        """A staged file also takes the place of one of its name, which may be damaged."""
        source = self.path / file
        if source.parent == self._folder and source.exists():
            # The files that it replaces go at once, so it must survive a power cut.
            with source.open("r+b") as staged:
                os.fsync(staged.fileno())
            source.replace(self.path / "tables" / source.name)
        return f"tables/{source.name}"

    def _clean_up(self) -> None:
        self._turn.release()
        shutil.rmtree(self._folder, ignore_errors=True)
        self._owner.release()
        self._folder.with_suffix(".lock").unlink(missing_ok=True)
        others = list((self.path / "scratch").glob("*.lock"))
        if self._is_new and not others and not (self.path / MANIFEST).exists():
            shutil.rmtree(self.path, ignore_errors=True)


def remove_abandoned_drafts(path: Path) -> None:
    for lock in (path / "scratch").glob("*.lock"):
        with suppress(Timeout), FileLock(lock, blocking=False):
            shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
            lock.unlink(missing_ok=True)
