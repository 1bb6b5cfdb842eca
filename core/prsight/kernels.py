"""Numba kernels, and a place for their machine code where the install and the home are both read-only.

Importing this module gives that place to every library in the process that uses Numba's cache.
"""

import atexit
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import CacheImpl

F = TypeVar("F", bound=Callable[..., Any])

# Root, as seen from outside a container's user namespace and from inside it.
_SYSTEM_USERS = (0, 65534)
_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH


def kernel(**options: Any) -> Callable[[F], F]:
    """`njit`, free of the interpreter's lock, and cached wherever that is possible."""

    def compiled(function: F) -> F:
        try:
            return cast(F, njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # There is no folder for a cache, so each process compiles anew.
            return cast(F, njit(nogil=True, **options)(function))

    return compiled


@cache
def _private_folder() -> Path:
    """Numba runs what it finds in its cache, so nobody else may ever have been able to write here.

    Each process looks for itself: a path handed down to a worker could be anyone's on another machine.
    """
    temporary = Path(tempfile.gettempdir()).resolve()
    if not hasattr(os, "geteuid") or not all(map(_protects_its_entries, (temporary, *temporary.parents))):
        raise PermissionError(f"Others could replace a folder in {temporary}.")
    lasting = temporary / f"prsight-numba-{os.geteuid()}"
    with suppress(FileExistsError):
        lasting.mkdir(mode=0o700)
    found = lasting.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077:
        return lasting
    passing = tempfile.mkdtemp(prefix="prsight-numba-", dir=temporary)
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return Path(passing)


def _protects_its_entries(folder: Path) -> bool:
    found = folder.stat()
    is_open = found.st_mode & _WRITABLE_BY_OTHERS and not found.st_mode & stat.S_ISVTX
    return found.st_uid in (os.geteuid(), *_SYSTEM_USERS) and not is_open


class _PrivateFolderLocator:
    """Numba's interface for finding a function's cache. The names are Numba's."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file
        self._line = function.__code__.co_firstlineno
        self._folder = _private_folder() / hashlib.sha256(os.fsencode(Path(file).resolve())).hexdigest()[:32]

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_PrivateFolderLocator | None":
        with suppress(OSError):
            if Path(file).is_file():
                locator = cls(function, file)
                locator.ensure_cache_path()
                return locator
        return None

    def ensure_cache_path(self) -> None:
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=self._folder).close()

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> bytes:
        # Not the file's time, which two container images can share.
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()

    def get_disambiguator(self) -> str:
        return str(self._line)


# Last, so that it is asked only after NUMBA_CACHE_DIR, the install and the home have all failed.
getattr(CacheImpl, "_locator_classes", []).append(_PrivateFolderLocator)
