"""Long work in the background: one process a job, known to every browser through files in the study."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

import prsight
from prsight.errors import PRSightError, WouldLoseData
from prsight.study.files import digest_of, prepare_folder, to_json, write_atomically

_REPORT_SECONDS = 0.2


@dataclass(frozen=True)
class Job:
    """A call of `prsight.<verb>(study, **params)`. `state` is running, done, failed or stopped."""

    id: str
    verb: str
    params: dict[str, Any]
    state: str = "running"
    fraction: float = 0.0
    message: str = "Starting"
    asks_for: list[str] = field(default_factory=list)  # the parts that would be replaced, if the user agrees
    pid: int = 0
    started: float = 0.0  # the process's own start time, which tells it from a later one with its PID


def start(study: Path, verb: str, **params: Any) -> Job:
    """Start the job, or return it if it is already running."""
    prepare_folder(study)
    (study / "jobs").mkdir(exist_ok=True)
    job = Job(digest_of(verb, params), verb, json.loads(to_json(params)))
    with _starting(study):
        if (earlier := find(study, verb, **params)) and earlier.state == "running":
            return earlier
        with (study / "jobs" / f"{job.id}.log").open("wb") as log:
            # -P: a stray numpy.py in the working folder must not be imported.
            command = [sys.executable, "-P", "-m", "prsight.jobs", str(study), job.id]
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        job = replace(job, pid=child.pid, started=psutil.Process(child.pid).create_time())
        _write(study, job)
    threading.Thread(target=child.wait, daemon=True).start()
    return job


def find(study: Path, verb: str, **params: Any) -> Job | None:
    return _read(study / "jobs" / f"{digest_of(verb, params)}.json")


def running(study: Path) -> list[Job]:
    jobs = (_read(file) for file in (study / "jobs").glob("*.json"))
    return sorted((job for job in jobs if job and job.state == "running"), key=lambda job: job.started)


def cancel(study: Path, job: Job) -> None:
    """Whatever the job has stored so far stays, and a new start resumes from there."""
    if process := _process_of(job):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            psutil.wait_procs([process], timeout=5)


def _starting(study: Path) -> FileLock:
    return FileLock(study / "jobs" / "starting.lock")


def _process_of(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        if abs(process.create_time() - job.started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _read(file: Path) -> Job | None:
    try:
        job = Job(**json.loads(file.read_bytes()))
        if job.state != "running" or _process_of(job):
            return job
        # It may have finished between the two looks.
        job = Job(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return replace(job, state="stopped", message="Stopped before the end.") if job.state == "running" else job


def _write(study: Path, job: Job) -> None:
    write_atomically(study / "jobs" / f"{job.id}.json", to_json(asdict(job)).encode())


def _run(study: Path, job_id: str) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # Pages come first.
    with _starting(study):
        job = Job(**json.loads((study / "jobs" / f"{job_id}.json").read_bytes()))
    reported = 0.0

    def progress(fraction: float, message: str) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            _write(study, replace(job, fraction=min(max(fraction, 0.0), 1.0), message=message))

    try:
        with prsight.workers(scheduler=os.environ.get("PRSIGHT_SCHEDULER")):
            getattr(prsight, job.verb)(study, **job.params, progress=progress)
    except WouldLoseData as error:
        _write(study, replace(job, state="failed", message=error.loss, asks_for=error.parts))
    except PRSightError as error:
        _write(study, replace(job, state="failed", message=str(error)))
    except Exception as error:
        message = f"This failed unexpectedly ({type(error).__name__}). See jobs/{job.id}.log in the study."
        _write(study, replace(job, state="failed", message=message))
        raise
    else:
        _write(study, replace(job, state="done", fraction=1.0, message="Done"))


if __name__ == "__main__":
    _run(Path(sys.argv[1]), sys.argv[2])
