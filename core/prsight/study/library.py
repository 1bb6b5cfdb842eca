"""The studies that the dashboard knows: the one it was started on, the demo, and those made in it."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from prsight.errors import InputError
from prsight.study.manifest import is_study

UPLOAD_NOTE = "study"


def home() -> Path:
    """It may be missing or read-only, as in a container: a study that lies elsewhere needs nothing here."""
    folder = Path(os.environ.get("PRSIGHT_HOME") or user_data_path("prsight")).expanduser().resolve()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def demo_path() -> Path:
    return home() / "demo"


def first_path() -> Path:
    """The study that opens unless another is chosen."""
    named = os.environ.get("PRSIGHT_STUDY")
    return Path(named).expanduser().resolve() if named else demo_path()


def path_for(name: str) -> Path:
    """Where a study that is made in the dashboard goes."""
    from prsight.exports import file_stem

    if not name.strip():
        raise InputError("Give the study a name.")
    return home() / "studies" / file_stem(name)


def known_studies() -> dict[str, Path]:
    """By a short name that can stand in a link, where a path must not."""
    made_here = sorted(filter(is_study, home().glob("studies/*")))
    demo = [demo_path()] if is_study(demo_path()) else []
    studies: dict[str, Path] = {}
    for path in dict.fromkeys([first_path(), *made_here, *demo]):
        studies[path.name if path.name not in studies else f"{path.name}-{len(studies)}"] = path
    return studies


def uploads_for(study: Path) -> list[Path]:
    """The folders of files that were uploaded for a job on this study."""
    folders = []
    for note in home().glob(f"uploads/*/{UPLOAD_NOTE}"):
        with suppress(FileNotFoundError):  # Its job has just ended.
            folders += [note.parent] * (Path(note.read_text(encoding="utf-8")) == study)
    return folders
