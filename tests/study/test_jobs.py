import time

from prsight import jobs
from prsight.study.scores import score_names
from prsight.study.store import Study


def ended(path, verb, **params):
    deadline = time.monotonic() + 200
    while (job := jobs.find(path, verb, **params)).state == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    return job


def test_a_job_is_shared_can_be_stopped_and_finishes_when_started_again(small_study, study_copy):
    path = study_copy(small_study).path
    first = jobs.start(path, "train", bootstraps=5)
    assert jobs.start(path, "train", bootstraps=5).pid == first.pid
    assert [job.id for job in jobs.running(path)] == [first.id]

    jobs.cancel(path, first)
    assert jobs.find(path, "train", bootstraps=5).state == "stopped"
    assert score_names(Study.open(path)) == ["alzheimer"]

    jobs.start(path, "train", bootstraps=5)
    assert ended(path, "train", bootstraps=5).state == "done"
    assert "PRS_A" in score_names(Study.open(path))


def test_a_failed_job_keeps_its_message(small_study, study_copy):
    path = study_copy(small_study).path
    jobs.start(path, "train", bootstraps=0)
    job = ended(path, "train", bootstraps=0)
    assert job.state == "failed"
    assert "bootstraps" in job.message
