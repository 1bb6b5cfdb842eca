"""Verifying a stored file before it is read. Each is verified once a process, and again if it is touched."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from prsight.study.files import file_digest

if TYPE_CHECKING:
    from prsight.study.genotype_file import VerifiedRows


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def is_intact(path: Path) -> bool:
    """A file is named by the digest of what it holds."""
    try:
        return _is_intact(path, _stamp(path))
    except OSError:
        return False


@lru_cache(maxsize=1024)
def _is_intact(path: Path, stamp: tuple[int, ...]) -> bool:
    return file_digest(path).startswith(path.stem)


def verified_rows(genotypes: Path, checksums: Path) -> "VerifiedRows":
    return _verified_rows(genotypes, checksums, _stamp(genotypes))


@lru_cache(maxsize=8)
def _verified_rows(genotypes: Path, checksums: Path, stamp: tuple[int, ...]) -> "VerifiedRows":
    import pyarrow.parquet as pq

    from prsight.study.genotype_file import VerifiedRows

    return VerifiedRows.of(genotypes, pq.ParquetFile(checksums).read().column(0).to_numpy())
