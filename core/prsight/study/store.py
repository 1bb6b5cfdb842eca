"""An open study: an immutable snapshot of its manifest, with DuckDB serving its tables."""

import glob
import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from prsight.errors import NotApplicable, StudyError
from prsight.schema import (
    DEFAULT_MARKERS,
    FORMAT_VERSION,
    PARTICIPANT_COLUMNS,
    VISIT_COLUMNS,
    Marker,
)
from prsight.study.files import MANIFEST, digest_of, scoring_digest
from prsight.versions import code_digest

if TYPE_CHECKING:
    import pandas as pd

_CONNECTING = threading.Lock()


def quote(identifier: str) -> str:
    """A column or table name as SQL, whatever characters it holds."""
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Text as SQL, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def parquet_source(*files: Path) -> str:
    """SQL that reads exactly these files, even where their folder's name looks like a pattern."""
    names = ", ".join(literal(glob.escape(str(file))) for file in files)
    return f"read_parquet([{names}], hive_partitioning = false)"


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    """An empty database that downloads nothing and spills only inside the study's private folder."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": str(folder / "scratch" / "spill")}
    )
    connection.execute("SET GLOBAL parquet_metadata_cache = true; SET enable_progress_bar = false")
    # The operating system already caches these files; DuckDB's copy would grow to their full size.
    connection.execute("SET GLOBAL enable_external_file_cache = false")
    return connection


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    manifest: Mapping[str, Any]

    @classmethod
    def open(cls, path: str | Path) -> "Study":
        folder = Path(path).expanduser().resolve()
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            version = int(manifest["format_version"])
        except (FileNotFoundError, NotADirectoryError):
            raise StudyError(
                f"There is no study at {path}. Make one with `prsight import` or `prsight demo`."
            ) from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StudyError(f"The manifest of the study at {path} cannot be read: {error}") from error
        if version > FORMAT_VERSION:
            raise StudyError(
                f"The study at {path} has format version {version}, from a newer PRSight; "
                f"this one reads up to version {FORMAT_VERSION}. Upgrade PRSight to open it."
            )
        if version < FORMAT_VERSION:
            from prsight.study.migration import migrated

            manifest = migrated(folder)
        return cls(folder, manifest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Study) and (self.path, self.digest) == (other.path, other.digest)

    def __hash__(self) -> int:
        return hash((self.path, self.digest))

    def __repr__(self) -> str:
        return f"Study.open({str(self.path)!r})"

    @property
    def facts(self) -> dict[str, Any]:
        return dict(self.manifest["facts"])

    @property
    def name(self) -> str:
        return str(self.facts.get("name") or self.path.name)

    @property
    def simulated(self) -> dict[str, Any] | None:
        return self.facts.get("simulated")

    @property
    def build(self) -> str | None:
        return self.facts.get("build")

    @cached_property
    def digest(self) -> str:
        """Changes with anything in the study."""
        return digest_of(self.manifest)

    @cached_property
    def data_digest(self) -> str:
        """Changes with the imported people, visits and genotypes, but not with their scores."""
        # A table's file is named by the digest of what it holds.
        tables = {name: Path(file).stem for name, file in self.manifest["tables"].items()}
        return digest_of(tables, self.build, self.facts.get("markers"))

    @property
    def column_digests(self) -> dict[str, str]:
        return dict(self.manifest["columns"])

    @cached_property
    def scoring_digest(self) -> str:
        """Changes when scores must be applied anew: with the genotypes, who has which, or their APOE."""
        return scoring_digest(self.column_digests, self.build)

    @cached_property
    def results_folder(self) -> Path:
        return self.path / "results" / digest_of(self.data_digest, code_digest())

    @property
    def pins_file(self) -> Path:
        return self.path / str(self.manifest.get("pins", "pins.json"))

    def has(self, table: str) -> bool:
        return table in self.manifest["tables"]

    def file(self, table: str) -> Path:
        if not self.has(table):
            raise NotApplicable(f"This study has no {table}.")
        return self.path / str(self.manifest["tables"][table])

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A cursor of one's own, as threads must not share one. Every table is a view."""
        with _CONNECTING:
            return _database(self).cursor()

    def query(self, sql: str, params: Sequence[Any] | Mapping[str, Any] = ()) -> "pd.DataFrame":
        with self.cursor() as cursor:
            return cursor.execute(sql, params).df()

    def table(self, name: str) -> "pd.DataFrame":
        return self.query(f"SELECT * FROM {parquet_source(self.file(name))}")

    @property
    def participants(self) -> "pd.DataFrame":
        return _participants(self).copy()

    @cached_property
    def measures(self) -> tuple[str, ...]:
        if not self.has("visits"):
            return ()
        columns = self.query("SELECT * FROM visits LIMIT 0").columns
        return tuple(column for column in columns if column not in VISIT_COLUMNS)

    @property
    def markers(self) -> tuple[Marker, ...]:
        """Declared markers stay even while the visits lack their measures, so that an import loses none."""
        if declared := self.facts.get("markers"):
            return tuple(Marker(**marker) for marker in declared)
        return tuple(marker for marker in DEFAULT_MARKERS if marker.measure in self.measures)


StudyLike = Study | str | Path


def as_study(study: StudyLike) -> Study:
    """The study as it is now on disk, so that a handle kept in a notebook sees later work."""
    return Study.open(study.path if isinstance(study, Study) else study)


@lru_cache(maxsize=4)
def _database(study: Study) -> duckdb.DuckDBPyConnection:
    views = {name: [study.file(name)] for name in study.manifest["tables"]}
    views["scores"] = [
        study.path / entry["files"]["values"]
        for entry in study.manifest["runs"].values()
        if entry["forms"] and not entry["unscored"]
    ]
    connection = connect(study.path)
    for name, files in views.items():
        try:
            if files:
                connection.execute(f"CREATE VIEW {quote(name)} AS SELECT * FROM {parquet_source(*files)}")
        except duckdb.Error as error:
            raise StudyError(
                f"The table '{name}' of the study at {study.path} is missing or damaged. "
                "Restore the folder from a backup, or import into a new study."
            ) from error
    return connection


@lru_cache(maxsize=4)
def _participants(study: Study) -> "pd.DataFrame":
    people = study.table("participants")
    for column, dtype in PARTICIPANT_COLUMNS.items():
        people[column] = people[column].astype(dtype)
        if dtype == "object":
            people[column] = people[column].where(people[column].notna(), None)
    return people
