"""A real scheduler and two worker processes on loopback."""

import threading
import time

import pandas as pd
import psutil
import pytest

import prsight
from prsight.errors import InputError
from prsight.parallel import map_tasks

distributed = pytest.importorskip("distributed")

RUNS = {
    "train": ({"bootstraps": 10}, "scores"),
    "compare": ({"splits": 4, "models": ["ols", "xgboost"]}, "ladder"),
}


@pytest.fixture(scope="module")
def cluster():
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**settings) as running:
        yield running


def kill_a_busy_worker(cluster, killed):
    deadline = time.monotonic() + 100
    while not killed and time.monotonic() < deadline:
        for worker in list(cluster.scheduler.workers.values()):
            if worker.processing and not killed:
                psutil.Process(worker.pid).kill()
                killed.append(worker.pid)
        time.sleep(0.005)


@pytest.mark.parametrize("verb", RUNS)
def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, small_study, study_copy, verb):
    options, table = RUNS[verb]
    local, remote, killed = study_copy(small_study), study_copy(small_study), []
    getattr(prsight, verb)(local, **options)
    killer = threading.Thread(target=kill_a_busy_worker, args=(cluster, killed))
    with prsight.workers(scheduler=cluster.scheduler_address):
        killer.start()
        getattr(prsight, verb)(remote, **options)
    killer.join()
    assert killed
    pd.testing.assert_frame_equal(prsight.table(remote, table), prsight.table(local, table), check_exact=True)


@pytest.mark.parametrize("processes", [False, True])
def test_results_come_in_order(processes):
    assert list(map_tasks(abs, range(0, -40, -1), processes=processes)) == list(range(40))


def test_a_bad_address_gets_a_message():
    with (
        pytest.raises(InputError, match="No Dask scheduler"),
        prsight.workers(scheduler="nonsense://127.0.0.1:1"),
    ):
        pass
