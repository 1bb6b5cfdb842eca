"""Makes the demo when it is missing: the study first, then each result in turn, as background jobs."""

import time
from typing import Any

from prsight import jobs
from prsight.study.library import demo_path
from prsight.study.manifest import is_study


def prepare_demo() -> None:
    if not is_study(demo_path()) and not _run("demo", {}):
        return
    from prsight.analyses.ml.stored import FIRST_COMPARISON

    steps: list[tuple[str, dict[str, Any]]] = [
        ("train", {"protocol": "held-out"}),
        ("compare", FIRST_COMPARISON),
        ("explain", {}),
        ("compare", {"outcome": "all", **FIRST_COMPARISON}),
        ("train", {"protocol": "as-published"}),
    ]
    for verb, params in steps:
        earlier = jobs.find(demo_path(), verb, **params)
        if not (earlier and earlier.state == "done") and not _run(verb, params):
            return


def _run(verb: str, params: dict[str, Any]) -> bool:
    job: jobs.Job | None = jobs.start(demo_path(), verb, **params)
    while job and job.state == "running":
        time.sleep(0.2)
        job = jobs.find(demo_path(), verb, **params)
    return job is not None and job.state == "done"
