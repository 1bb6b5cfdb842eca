"""Makes the demo when it is missing: the study first, then each result in turn, as background jobs."""

import time
from typing import Any

from prsight import jobs
from prsight.study.files import MANIFEST
from prsight.study.library import demo_path

_STEPS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("train", {"protocol": "held-out"}),
    ("compare", {"protocol": "held-out"}),
    ("train", {"protocol": "as-published"}),
)


def prepare_demo() -> None:
    if not (demo_path() / MANIFEST).exists() and not _run("demo", {}):
        return
    for verb, params in _STEPS:
        earlier = jobs.find(demo_path(), verb, **params)
        if not (earlier and earlier.state == "done") and not _run(verb, params):
            return


def _run(verb: str, params: dict[str, Any]) -> bool:
    job: jobs.Job | None = jobs.start(demo_path(), verb, **params)
    while job and job.state == "running":
        time.sleep(0.2)
        job = jobs.find(demo_path(), verb, **params)
    return job is not None and job.state == "done"
