"""Cached results and checkpoints. Each is named by the digest of its data, its settings and the code."""

import functools
import inspect
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from cachetools import LRUCache

from prsight.errors import StudyError
from prsight.study import codec
from prsight.study.files import digest_of, write_atomically
from prsight.study.store import Study

P = ParamSpec("P")
R = TypeVar("R")

MEMORY_BYTES = 128 * 2**20
DISK_BYTES = 512 * 2**20
DISK_FILES = 2000

_memory: LRUCache[Path, tuple[Any, int]] = LRUCache(MEMORY_BYTES, getsizeof=lambda entry: entry[1])
_computing: weakref.WeakValueDictionary[Path, Any] = weakref.WeakValueDictionary()
_guard = threading.Lock()


class Cached(Generic[P, R]):
    """A function of a study whose result is computed once. Callers share the result and must not alter it."""

    def __init__(self, compute: Callable[Concatenate[Study, P], R], scores: bool, durable: bool) -> None:
        self._compute, self._scores, self._durable = compute, scores, durable
        self._signature = inspect.signature(compute)
        functools.update_wrapper(self, compute)

    def __reduce__(self) -> str:
        # By name, as a plain function is, so that it can be sent to a worker.
        return self._compute.__qualname__

    def __call__(self, study: Study, /, *args: P.args, **kwargs: P.kwargs) -> R:
        file = self._file(study, args, kwargs)
        with _guard:
            turn = _computing.setdefault(file, threading.RLock())
        with turn:
            result = self._load(file)
            if result is None:
                result = self._compute(study, *args, **kwargs)
                self._save(study, file, result)
            return result

    def peek(self, study: Study, /, *args: P.args, **kwargs: P.kwargs) -> R | None:
        """The stored result, without computing it."""
        return self._load(self._file(study, args, kwargs))

    def exists(self, study: Study, /, *args: P.args, **kwargs: P.kwargs) -> bool:
        """Whether a file is there. It may yet prove damaged."""
        return self._file(study, args, kwargs).exists()

    def put(self, result: R, study: Study, /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Store a result that was computed elsewhere, such as on a worker. It replaces any earlier one."""
        self._save(study, self._file(study, args, kwargs), result)

    def discard(self, study: Study, /, *args: P.args, **kwargs: P.kwargs) -> None:
        self._file(study, args, kwargs).unlink(missing_ok=True)

    def _file(self, study: Study, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Path:
        bound = self._signature.bind(study, *args, **kwargs)
        bound.apply_defaults()
        settings = {name: value for name, value in list(bound.arguments.items())[1:] if name != "progress"}
        method = (self._compute.__module__, self._compute.__qualname__)
        key = digest_of(method, self._scores and study.digest, settings)
        return study.results_folder / f"{key}.{'kept' if self._durable else 'view'}"

    def _load(self, file: Path) -> R | None:
        with _guard:
            if file in _memory:
                return cast(R, _memory[file][0])
        try:
            content = file.read_bytes()
            result = codec.decode(content)
        except Exception:  # Absent or damaged, in whatever way: either calls for computing it.
            return None
        self._remember(file, result, len(content))
        return cast(R, result)

    def _save(self, study: Study, file: Path, result: R) -> None:
        content = codec.encode(result)
        self._remember(file, result, len(content))
        try:
            file.parent.parent.mkdir(exist_ok=True)
            write_atomically(file, content)
        except OSError as error:
            # A quick result can be shown from a full or read-only disk; long work must not be lost unnoticed.
            if self._durable:
                raise StudyError(f"Cannot store a result in {file.parents[2]}: {error.strerror}.") from error
        if not all((study.path / table).exists() for table in study.manifest["tables"].values()):
            file.unlink(missing_ok=True)  # Its data were replaced or withdrawn while it was computed.
        if not self._durable:
            _evict_oldest_views(file.parent)

    def _remember(self, file: Path, result: R, size: int) -> None:
        # Durable results are always read from disk, where another process may have replaced them.
        if not self._durable and size < MEMORY_BYTES // 4:
            with _guard:
                _memory[file] = (result, size)


def cached(
    *, scores: bool = True, durable: bool = False
) -> Callable[[Callable[Concatenate[Study, P], R]], Cached[P, R]]:
    """`scores=False` marks a result that depends on the imported data alone, and so outlives new runs.

    `durable` marks a checkpoint of long work, which is kept for as long as those data and the code stand.
    """
    return lambda compute: Cached(compute, scores, durable)


def _evict_oldest_views(folder: Path) -> None:
    with suppress(FileNotFoundError):  # Another process is evicting too.
        views = [(file.stat(), file) for file in folder.glob("*.view")]
        views.sort(key=lambda view: view[0].st_mtime, reverse=True)
        total = 0
        for rank, (status, file) in enumerate(views):
            total += status.st_size
            if total > DISK_BYTES or rank >= DISK_FILES:
                file.unlink()
