"""An open study: an immutable snapshot of its manifest, with DuckDB serving its tables."""

import glob
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from prsight.errors import Damaged, NotApplicable, StudyChanged, StudyError
from prsight.schema import (
    DEFAULT_MARKERS,
    FORMAT_VERSION,
    PARTICIPANT_COLUMNS,
    Marker,
    own_columns,
)
from prsight.study.files import digest_of, scoring_digest
from prsight.study.integrity import is_intact, verified_rows
from prsight.study.manifest import file_lists, file_names, read_manifest
from prsight.versions import code_digest

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

SHEET_PREFIX = "sheet_"
MAKE_AGAIN = "Import again, which mends what it can, or make the run again, or remove it."
_IMPORT_AGAIN = "Import the same files again to mend it."
_VERIFIED_CALLS = 1 << 24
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
        manifest = read_manifest(folder)
        if manifest["format_version"] < FORMAT_VERSION:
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

    @property
    def has_lost_files(self) -> bool:
        """Whether a later change has deleted files of this snapshot."""
        files = (self.path / file for files in file_lists(self.manifest) for file in files.values())
        gone = {file.name for file in files if not file.exists()}
        return bool(gone and gone - file_names(Study.open(self.path).manifest))

    def sound(self, file: str, what: str, remedy: str) -> Path:
        """A stored file, once it is verified."""
        if not is_intact(self.path / file):
            raise self._failure(what, remedy)
        return self.path / file

    def _failure(self, what: str, remedy: str) -> StudyError:
        if self.has_lost_files:
            return StudyChanged(f"The study at {self.path} has changed since it was opened. Open it again.")
        return Damaged(f"In the study at {self.path}, {what} is missing or damaged. {remedy}")

    def remembered(self, file: str) -> Path:
        remedy = "Train again with the same settings, or restore it from a backup."
        return self.sound(file, "the record of who built some weights", remedy)

    def file(self, table: str) -> Path:
        self.verify(table)
        return self.path / str(self.manifest["tables"][table])

    def verify(self, table: str) -> None:
        if not self.has(table):
            raise NotApplicable(f"This study has no {table}.")
        if table != "genotypes":
            names = {sheet["table"]: sheet["name"] for sheet in self.manifest["facts"].get("sheets", [])}
            self.sound(
                self.manifest["tables"][table], f"the table '{names.get(table, table)}'", _IMPORT_AGAIN
            )
            return
        count = self.facts["genotypes"]["n_variants"]
        for start in range(0, count, step := max(_VERIFIED_CALLS // self.facts["genotypes"]["n_samples"], 1)):
            self.calls(np.arange(start, min(start + step, count)))

    def calls(self, variants: NDArray[np.int64]) -> NDArray[np.uint8]:
        """The stored bytes of these variants, verified piece by piece."""
        checksums = self.file("genotype_checksums")
        try:
            return verified_rows(self.path / self.manifest["tables"]["genotypes"], checksums).read(variants)
        except (OSError, ValueError) as error:
            raise self._failure("the table 'genotypes'", _IMPORT_AGAIN) from error

    def query(
        self, sql: str, params: Sequence[Any] | Mapping[str, Any] = (), **frames: Any
    ) -> "pd.DataFrame":
        """Every table is a view, and so is each of `frames`."""
        with self._cursor(sql, frames) as cursor:
            return cursor.execute(sql, params).df()

    def arrow(self, sql: str, **frames: Any) -> "pa.Table":
        with self._cursor(sql, frames) as cursor:
            return cursor.sql(sql).to_arrow_table()

    @contextmanager
    def _cursor(self, sql: str, frames: Mapping[str, Any]) -> Iterator[duckdb.DuckDBPyConnection]:
        """One that serves the tables which the query names, once they are verified."""
        with _CONNECTING:
            connection, views = _database(self)
            cursor = connection.cursor()  # Threads must not share one.
        with cursor:
            for name in sorted(_tables_named(sql) & {*self.manifest["tables"], "scores"}):
                self._serve(cursor, name, views)
            for name, frame in frames.items():
                cursor.register(name, frame)
            try:
                yield cursor
            except duckdb.IOException as error:
                raise self._failure("a table", "Run `prsight check`.") from error

    def _serve(self, cursor: duckdb.DuckDBPyConnection, name: str, views: set[str]) -> None:
        if name == "scores":
            runs = [run for run in self.manifest["runs"].values() if run["forms"] and not run["unscored"]]
            files = [
                self.sound(run["files"]["values"], f"the score run '{run['name']}'", MAKE_AGAIN)
                for run in runs
            ]
        else:
            files = [self.file(name)]
        with _CONNECTING:
            if files and name not in views:
                cursor.execute(f"CREATE VIEW {quote(name)} AS SELECT * FROM {parquet_source(*files)}")
                views.add(name)

    def table(self, name: str) -> "pd.DataFrame":
        return self.query(f"SELECT * FROM {parquet_source(self.file(name))}")

    @property
    def participants(self) -> "pd.DataFrame":
        return _participants(self).copy()

    @cached_property
    def measures(self) -> tuple[str, ...]:
        return own_columns(self._no_visits, text=False)

    @cached_property
    def categories(self) -> tuple[str, ...]:
        return own_columns(self._no_visits, text=True)

    @cached_property
    def _no_visits(self) -> "pd.DataFrame | None":
        return self.query("SELECT * FROM visits LIMIT 0") if self.has("visits") else None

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
def _database(study: Study) -> tuple[duckdb.DuckDBPyConnection, set[str]]:
    """A connection, and the views that it has so far."""
    return connect(study.path), set()


@lru_cache(maxsize=256)
def _tables_named(sql: str) -> set[str]:
    """The words of a query outside its texts. A column that shares a table's name only costs a check."""
    return set(re.findall(r"\w+", re.sub(r"'[^']*'", "", re.sub(r'"[^"]*\'[^"]*"', "", sql)).lower()))


@lru_cache(maxsize=4)
def _participants(study: Study) -> "pd.DataFrame":
    people = study.table("participants")
    for column, dtype in PARTICIPANT_COLUMNS.items():
        people[column] = people[column].astype(dtype)
        if dtype == "object":
            people[column] = people[column].where(people[column].notna(), None)
    return people
