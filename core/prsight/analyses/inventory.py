"""A study's scores and runs: listing them, and removing one."""

from dataclasses import replace

import pandas as pd

from prsight.analyses.ml.stored import discard_unfinished
from prsight.errors import InputError
from prsight.genetics.published import BUNDLED
from prsight.protocols import protocol_named
from prsight.study.draft import Draft
from prsight.study.files import to_json
from prsight.study.records import SUPPLIED, Run
from prsight.study.runs import changed_inputs, run_file, runs_of
from prsight.study.saving import FinishedRun, stage_run
from prsight.study.store import Study, StudyLike, as_study

_COLUMNS = ["name", "kind", "run", "method", "protocol", "outcome", "status", "why", "finished", "version"]


def list_runs(study: StudyLike) -> pd.DataFrame:
    """A row for each run, then one for each of its scores. A score that is a run by itself has one row."""
    study, rows = as_study(study), []
    for run in runs_of(study):
        why = run.unscored or ", ".join(changed_inputs(study, run))
        status = "not scored" if run.unscored else "data changed" if why else "current"
        if run.details.get("splits_finished", 0) < run.settings.get("splits", 0) and not why:
            status, why = "unfinished", f"{run.details['splits_finished']} of {run.settings['splits']} splits"
        made = (run.finished, run.versions.get("PRSight"))
        record = (run.name, run.method, run.protocol, run.settings.get("outcome"), status, why, *made)
        if run.scores != (run.name,):
            rows.append((run.name, "run", *record, to_json(run.settings)))
        rows += [(name, "score", *record, to_json(run.settings) * (name == run.name)) for name in run.scores]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "settings"], dtype=object).fillna("")


def named_by(study: Study, name: str, protocol: str | None = None, outcome: str | None = None) -> list[Run]:
    """The runs that `remove` would take this score from or, where no score has the name, take away."""
    if protocol is not None:
        protocol_named(protocol)
    runs = [
        run
        for run in runs_of(study)
        if protocol in (None, run.protocol) and outcome in (None, run.settings.get("outcome"))
    ]
    if found := [run for run in runs if name in run.scores] or [run for run in runs if run.name == name]:
        return found
    known = dict.fromkeys(each for run in runs for each in (run.name, *run.scores))
    raise InputError(f"The study has no such score or run as '{name}'. It has: {', '.join(known) or 'none'}.")


def remove_runs(draft: Draft, name: str, protocol: str | None, outcome: str | None) -> None:
    """A score, or a run with its scores and results. The study still remembers who built the weights."""
    study = draft.settle()
    for run in named_by(study, name, protocol, outcome):
        if name in run.scores and len(run.scores) > 1:
            stage_run(draft, _without_score(study, run, name), study)
        else:
            draft.put_run(run.key, None)
            discard_unfinished(study, run)
        if run.method == SUPPLIED:  # or the next import would make it again
            supplied = draft.preview().table("supplied")
            draft.put_frame("supplied", supplied[supplied["score"] != run.name])
        if run.name == BUNDLED:
            draft.set_facts(bundled_removed=True)


def _without_score(study: Study, run: Run, name: str) -> FinishedRun:
    values = pd.read_parquet(run_file(study, run, "values"))
    forms = tuple(form for form in run.forms if form.score != name)
    return FinishedRun(replace(run, forms=forms), tables={"values": values[values["score"] != name]})
