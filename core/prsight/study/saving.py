"""Storing finished runs: all that one command made, or nothing."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from prsight.errors import InputError, StudyChanged, Superseded
from prsight.genetics.published import BUNDLED
from prsight.labels import RUN_SEPARATOR
from prsight.study.columns import ROSTER
from prsight.study.draft import Draft
from prsight.study.files import digest_of
from prsight.study.records import COMMANDS, COMPARE, TRAIN, Form, Run
from prsight.study.runs import find_run, runs_of
from prsight.study.scores import APOE_ALONE, ML_PRS
from prsight.study.store import Study

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class FinishedRun:
    """A run with the tables that are new; those already in its `files` stay.

    The table `roles` (participant_id, split, fitted) says who built its scores. With a `signature` too, the
    study remembers them even after the run has gone.
    """

    run: Run
    raw: Mapping[Form, pd.Series] = field(default_factory=dict)  # indexed by participant ID
    tables: Mapping[str, pd.DataFrame | pa.Table] = field(default_factory=dict)


def stage_run(draft: Draft, finished: FinishedRun, made_from: Study | None = None) -> None:
    """`made_from` is the snapshot that it was computed on; by default the draft itself."""
    study, run, tables = made_from or draft.preview(), finished.run, dict(finished.tables)
    if finished.raw:
        run = replace(run, forms=tuple(finished.raw), applied_to=study.scoring_digest, unscored="")
        tables["values"] = _long_values(finished.raw, run.protocol)
    with ThreadPoolExecutor() as threads:
        files = dict(zip(tables, threads.map(draft.stage_frame, tables.values()), strict=True))
    if finished.raw:
        _check_scores_are_new(draft.preview(), run)
    if signature := files.pop("signature", None):
        draft.remember_builders(signature, files["roles"])
    identity = run.identity or digest_of(
        run.settings, run.inputs, [Path(file).stem for file in files.values()]
    )
    draft.put_run(run.key, replace(run, files={**run.files, **files}, identity=identity))


def save_runs(
    study: Study,
    *finished: FinishedRun,
    by_products: Sequence[FinishedRun] = (),
    removing: Sequence[str] = (),
    read: Callable[[Study], object] = lambda study: None,
) -> Study:
    """Store what was computed on `study`, if all that it read still stands.

    That is its columns, the people and the markers, and whatever `read` takes from a study. A run that
    another command stored meanwhile is never replaced, except by one of the `by_products`.
    """
    with Draft(study.path) as draft:
        now = draft.settle()
        for each in finished:
            before, since = (
                getattr(find_run(state, each.run.key), "identity", None) for state in (study, now)
            )
            if since not in (None, before):
                raise Superseded(
                    f"Another command stored '{each.run.name}' while this one ran, and that one is kept. "
                    "To replace it, run this one again."
                )
        columns = [ROSTER, *(column for each in (*finished, *by_products) for column in each.run.inputs)]
        if (_data(now, columns), read(now)) != (_data(study, columns), read(study)):
            raise StudyChanged("Another command changed what this one read. Run it again.")
        for key in removing:
            draft.put_run(key, None)
        for each in (*finished, *by_products):
            stage_run(draft, each, study)
    return draft.study


def _data(study: Study, columns: Sequence[str]) -> object:
    return (
        study.scoring_digest,
        study.facts.get("markers"),
        [study.column_digests.get(name) for name in columns],
    )


def run_name(study: Study, given: str | None, command: str) -> str:
    """The name for a run of `train` or `compare`. Checked first, so that a clash wastes no work."""
    name = command if given is None else given.strip()
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable() or {RUN_SEPARATOR, "/"} & set(name):
        raise InputError(f"A run's name needs 1 to {MAX_NAME_LENGTH} printable characters, without : or /.")
    if name != command and name in (TRAIN, COMPARE, APOE_ALONE, ML_PRS, BUNDLED):
        raise InputError(
            f"The name '{name}' is kept for one of the study's own scores or runs. Choose another."
        )
    if name != command and any(name in run.scores for run in runs_of(study)):
        raise InputError(f"The study has a score named '{name}'. Choose another name for the run.")
    return name


def _check_scores_are_new(study: Study, run: Run) -> None:
    taken = {APOE_ALONE}
    for other in runs_of(study):
        shown_together = None in (other.protocol, run.protocol) or other.protocol == run.protocol
        if other.key != run.key and shown_together:
            taken.update(other.scores)
            if other.is_named and COMMANDS[other.method] in (TRAIN, COMPARE):
                taken.update({other.name} - {run.name} if run.protocol else {other.name})
    for name in taken.intersection(
        [*run.scores, *([run.name] * (run.is_named and run.protocol is not None))]
    ):
        raise InputError(f"The study already has a score or a run named '{name}'. Choose another name.")


def _long_values(raw: Mapping[Form, pd.Series], protocol: str | None) -> pd.DataFrame:
    columns = [values.dropna() for values in raw.values()]
    form_of_row = np.repeat(np.arange(len(columns)), [len(values) for values in columns])
    forms = pd.DataFrame(
        {
            "score": pd.Categorical([form.score for form in raw]),
            "protocol": pd.Series([protocol] * len(columns), dtype="string").astype("category"),
            "threshold": np.array([form.threshold for form in raw], dtype=float),
            "with_apoe": [form.with_apoe for form in raw],
        }
    )
    long = forms.iloc[form_of_row].reset_index(drop=True)
    long.insert(0, "participant_id", np.concatenate([values.index.to_numpy(object) for values in columns]))
    long["raw"] = np.concatenate([values.to_numpy(float) for values in columns])
    return long
