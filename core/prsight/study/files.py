"""A study's folder, and writes that either happen whole or not at all."""

import dataclasses
import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prsight.errors import StudyError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

MANIFEST = "manifest.json"
_OWN_ENTRIES = {MANIFEST, ".gitignore", "tables", "results", "scratch", "jobs", "pins.json"}


def prepare_folder(path: Path) -> None:
    """Make `path` a private folder that git ignores, unless it holds someone's other files."""
    if not ((path / MANIFEST).exists() or (path / "tables" / MANIFEST).exists()):
        if path.is_file() or (path.is_dir() and {entry.name for entry in path.iterdir()} - _OWN_ENTRIES):
            raise StudyError(f"{path} holds other files and is not a study. Name a new or empty folder.")
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.chmod(0o700)
        (path / ".gitignore").write_text("*\n", encoding="utf-8")
    (path / "scratch").mkdir(exist_ok=True)


def write_atomically(path: Path, content: bytes, *, scratch: Path | None = None, sync: bool = False) -> None:
    """`sync` also guards against a power cut, for files that cannot be recomputed."""
    path.parent.mkdir(exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=scratch or path.parent, suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def write_parquet(frame: "pd.DataFrame | pa.Table", file: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = frame if isinstance(frame, pa.Table) else pa.Table.from_pandas(frame, preserve_index=False)
    # A text column without any value would otherwise come back as numbers.
    fields = [f.with_type(pa.string()) if pa.types.is_null(f.type) else f for f in table.schema]
    # Trying a dictionary on distinct numbers and IDs takes most of the time of a long table.
    coded = len(table) < 500_000 or [f.name for f in fields if pa.types.is_dictionary(f.type)]
    pq.write_table(table.cast(pa.schema(fields)), file, row_group_size=122_880, use_dictionary=coded)


def _jsonable(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Path | range):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


def to_json(value: Any, *, sort_keys: bool = False) -> str:
    return json.dumps(value, default=_jsonable, sort_keys=sort_keys)


def digest_of(*values: Any) -> str:
    return hashlib.sha256(to_json(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def scoring_digest(columns: Mapping[str, str], build: str | None) -> str:
    return digest_of(
        [columns.get(name) for name in ("genotypes", "participants.sample_index", "participants.apoe")], build
    )
