"""Background jobs on a page: a button to start one, its progress, and a fresh page when it ends."""

from pathlib import Path
from typing import Any

import streamlit as st

from prsight import jobs
from prsight.errors import PRSightError
from prsight.study.files import MANIFEST, digest_of
from prsight.ui import words

_DOING = {
    "demo": "Simulating the demo study",
    "import_study": "Importing",
    "remove": "Removing",
    "score": "Scoring",
    "train": "Training the biomarker scores",
    "compare": "Comparing PRS with ML-PRS",
    "importance": "Measuring importances",
    "explain": "Computing SHAP values",
    "train_ml_score": "Training ML-PRS",
}


def start_or_watch(
    path: Path, label: str, verb: str, params: dict[str, Any], *, live: bool = False
) -> jobs.Job | None:
    """Returns the latest job with these settings. `live` redraws the page as the job gets on."""
    drawn = st.session_state["drawn"]
    key = f"job-{len(drawn)}-{digest_of(verb, params)}"
    drawn.append(key)
    job = jobs.find(path, verb, **params)
    if busy := [other for other in jobs.running(path) if other.verb == verb]:
        st.fragment(_watch_job, run_every=2 if live else 0.7)(path, busy[0], key, live)
        return job
    if job and job.state == "failed":
        words.problem(job.message)
    elif job and job.state == "stopped":
        words.caption("The last run was stopped. Starting it again picks up what it had stored.")
    st.button(label, key=key, type="primary", on_click=_start, args=(path, verb, params))
    return job


def _start(path: Path, verb: str, params: dict[str, Any]) -> None:
    try:
        jobs.start(path, verb, **params)
    except (PRSightError, OSError) as error:
        words.problem(f"This could not be started. {error}")


def _watch_job(path: Path, seen: jobs.Job, key: str, live: bool) -> None:
    job = jobs.find(path, seen.verb, **seen.params)
    if job is None or job.state != "running" or (live and job.fraction != seen.fraction):
        # Not within a full run: that would start over for as long as the job keeps moving.
        if st.session_state.get(f"{key}-drawn") is seen:
            st.rerun()
        job = seen
    st.session_state[f"{key}-drawn"] = seen
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.fraction, words.escape(f"{_DOING[job.verb]}: {job.message}"))
        st.button("Stop", key=key, icon=":material/stop:", on_click=jobs.cancel, args=(path, job))


def watch_study(path: Path) -> None:
    """Show what is running, and redraw the page when the study changes, whoever changed it."""
    st.fragment(_watch_study, run_every=1.5)(path, _state_of(path))


def _state_of(path: Path) -> tuple[int, list[str]]:
    manifest = path / MANIFEST
    return manifest.stat().st_mtime_ns if manifest.exists() else 0, [job.id for job in jobs.running(path)]


def _watch_study(path: Path, seen: tuple[int, list[str]]) -> None:
    if _state_of(path) != seen:
        st.rerun()
    for job in jobs.running(path):
        st.progress(job.fraction, _DOING[job.verb])
