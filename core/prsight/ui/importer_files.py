"""Uploaded files, which stay on the server's disk only while they are being read, and jobs that use them."""

import glob
import shutil
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from prsight import jobs
from prsight.errors import InputError
from prsight.study import library
from prsight.ui import access, accounts, kit
from prsight.ui.allowed_paths import AllowedFolders

T = TypeVar("T")

_UNCLAIMED_SECONDS = 600


def remembered(slot: str, key: Hashable, compute: Callable[[], T]) -> T:
    """One value a slot, in this browser's session only: a shared cache would outlive the upload."""
    if st.session_state.get(f"importer/{slot}", (None,))[0] != key:
        st.session_state[f"importer/{slot}"] = (key, compute())
    return cast(T, st.session_state[f"importer/{slot}"][1])


def new_folder() -> Path:
    uploads = library.home() / "uploads"
    uploads.mkdir(mode=0o700, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=uploads))


def save(folder: Path, name: str, content: bytes) -> str:
    """Each file has a folder of its own, so that it can keep its name."""
    file = Path(tempfile.mkdtemp(dir=folder)) / (Path(name.replace("\\", "/")).name.lstrip(".") or "upload")
    try:
        file.write_bytes(content)
    except (OSError, ValueError) as error:
        raise InputError(f"The server could not store {name}: {error}") from None
    return str(file)


@contextmanager
def on_disk(upload: UploadedFile) -> Iterator[str]:
    folder = new_folder()
    try:
        yield save(folder, upload.name, upload.getvalue())
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def server_paths(text: str) -> list[str]:
    """One path a line. `*` stands for any part of a name. Only the owner may name any file."""
    allowed = None if access.is_owner() else AllowedFolders(accounts.listed("allowed_folders"))
    found = []
    for line in filter(None, (line.strip().strip("\"'") for line in text.splitlines())):
        try:
            if allowed is not None:
                matches = allowed.files(line)
            else:
                path = Path(line).expanduser().absolute()
                matches = [str(path)] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
        except (OSError, RuntimeError, ValueError):
            matches = []
        if not matches:
            raise InputError(f"The server has no file {line}.")
        found += matches
    return found


def start_job(slot: str, study: Path, verb: str, make_params: Callable[[Path], dict[str, Any]]) -> None:
    """`make_params` saves the job's uploads in the folder that it is given."""
    folder = new_folder()
    (folder / library.UPLOAD_NOTE).write_text(str(study), encoding="utf-8")
    try:
        job = jobs.start(study, verb, **make_params(folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    st.session_state[f"importer/job/{slot}"] = (study, job, folder)


def follow_job(slot: str) -> tuple[Path, jobs.Job] | None:
    """Draw the progress or the failure of this browser's job. One that is done is returned only once."""
    if f"importer/job/{slot}" not in st.session_state:
        return None
    study, started, folder = st.session_state[f"importer/job/{slot}"]
    job = jobs.find(study, started.verb, **started.params)
    if job and job.state == "running":
        kit.start_or_watch(study, "Continue", job.verb, job.params)
        return study, job
    shutil.rmtree(folder, ignore_errors=True)
    if job is None or job.state == "stopped":
        kit.notice("Stopped before the end. The study is as it was.")
    elif job.state == "failed":
        kit.problem(job.message)
    else:
        del st.session_state[f"importer/job/{slot}"]
    return (study, job) if job else None


def remove_abandoned_uploads() -> None:
    """A browser that was closed during its import left these."""
    for folder in (library.home() / "uploads").glob("*"):
        with suppress(OSError):
            note = folder / library.UPLOAD_NOTE
            is_in_use = note.exists() and jobs.running(Path(note.read_text(encoding="utf-8")))
            if not is_in_use and time.time() - folder.stat().st_mtime > _UNCLAIMED_SECONDS:
                shutil.rmtree(folder)
