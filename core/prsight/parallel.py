"""One way to run many tasks: on this machine's threads or processes, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from prsight.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

# Sums must not depend on how a library happens to divide them among its own threads.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_count: ContextVar[int | None] = ContextVar("count", default=None)
_cluster: ContextVar[Executor | None] = ContextVar("cluster", default=None)


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _count.get() or cores or 1


@contextmanager
def workers(count: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this block, work runs on `count` local workers, or on the Dask scheduler at that address."""
    if count is not None and count < 1:
        raise InputError("The number of workers must be at least 1.")
    with _connected(scheduler) as (cluster, cluster_threads):
        cluster_token, count_token = _cluster.set(cluster), _count.set(count or cluster_threads)
        try:
            yield
        finally:
            _cluster.reset(cluster_token)
            _count.reset(count_token)


@contextmanager
def _connected(scheduler: str | None) -> Iterator[tuple[Executor | None, int | None]]:
    if scheduler is None:
        yield None, None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs the Dask extra: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        yield client.get_executor(pure=False), sum(client.nthreads().values())


def map_tasks(function: Callable[[T], R], items: Iterable[T], *, processes: bool = False) -> Iterator[R]:
    """Yield `function(item)` in order, with only a few tasks in hand at a time.

    Threads suit NumPy and Numba; ask for `processes` where tasks hold the interpreter's lock.
    """
    count, cluster = worker_count(), _cluster.get()
    if cluster is not None:
        yield from _in_order(cluster, partial(_on_one_thread, function), items, 4 * count)
    elif processes and count > 1:
        from joblib.externals.loky import get_reusable_executor

        pool = get_reusable_executor(count, timeout=30, env=_ONE_THREAD, initializer=_end_with_parent)
        yield from _in_order(pool, function, items, 4 * count)
    else:
        # BLAS's limit holds for the whole process, but OpenMP's for one thread only.
        threads = ThreadPoolExecutor(count, initializer=threadpool_limits, initargs=(1, "openmp"))
        with threadpool_limits(1), threads:
            yield from _in_order(threads, function, items, 2 * count)


def _on_one_thread(function: Callable[[T], R], item: T) -> R:
    threadpool_limits(1)
    return function(item)


def _end_with_parent() -> None:
    """A killed run must not leave its workers computing."""
    import threading
    import time

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _in_order(pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
