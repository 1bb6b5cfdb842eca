"""Random sequences of commands, some killed at a random file operation, against a plain model."""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import prsight
from small_lab import FIRST, PEOPLE, TRAINING, files_naming

KILLS = st.none() | st.integers(0, 30)  # the rename or deletion before which the command dies
NAMES = st.sampled_from(["x", "y"])
TABLES = st.sampled_from(["hdl", "ldl"])


@dataclass(frozen=True)
class Model:
    imported: int = FIRST
    withdrawn: frozenset = frozenset()
    tables: frozenset = frozenset()
    scores: frozenset = frozenset()  # of (name, the number of its weights)
    trained_with: int | None = None  # the seed

    def without(self, name):
        return frozenset(score for score in self.scores if score[0] != name)


def run_until(operation, verb, path, options):
    operations = count()

    def die_in_time(event, arguments):
        if event in ("os.rename", "os.remove") and next(operations) == operation:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die_in_time)
    with suppress(prsight.PRSightError):
        getattr(prsight, verb)(path, **options)


class Commands(RuleBasedStateMachine):
    def __init__(self, lab, start, kills):
        super().__init__()
        self.lab, self.kills, self.model = lab, kills, Model()
        self.path = shutil.copytree(start, Path(tempfile.mkdtemp(dir=start.parent)) / "study")

    def teardown(self):
        shutil.rmtree(self.path.parent)

    def run(self, kill, after, verb, **options):
        """`after` is the model once it is done, or None if it must be refused."""
        if kill is not None:
            child = multiprocessing.get_context("forkserver").Process(
                target=run_until, args=(kill, verb, self.path, options)
            )
            child.start()
            child.join()
            assert child.exitcode in (0, -signal.SIGKILL)
            self.kills.append(child.exitcode != 0)
            if after is not None and (child.exitcode == 0 or self.holds(after)):
                self.model = after
        elif after is None:
            with pytest.raises(prsight.PRSightError):
                getattr(prsight, verb)(self.path, **options)
        else:
            getattr(prsight, verb)(self.path, **options)
            self.model = after
            # It has also cleared up after any command that was killed.
            gone = set(self.lab.ids) - set(self.people(after))
            assert files_naming(self.path, *gone) == []

    def people(self, model):
        return [name for name in self.lab.ids[: model.imported] if name not in model.withdrawn]

    def holds(self, model):
        study, people = prsight.Study.open(self.path), self.people(model)
        runs = {run["name"]: run["settings"] for run in study.manifest["runs"].values()}
        if (
            list(study.participants["participant_id"]) != people
            or set(study.measures) != {"marker", "other", *model.tables}
            or runs.pop("train", {}).get("seed") != model.trained_with
            or set(runs) != {name for name, _ in model.scores}
        ):
            return False
        calls = self.lab.noise.calls[np.isin(self.lab.ids, people), :8]
        stored = "SELECT raw FROM scores WHERE score = ? AND with_apoe ORDER BY participant_id"
        return all(
            np.allclose(study.query(stored, [name])["raw"], calls @ self.lab.weights[number], atol=1e-5)
            for name, number in model.scores
        )

    @rule(which=st.sampled_from(["first", "all"]), consent=st.booleans(), kill=KILLS)
    def import_people(self, which, consent, kill):
        imported = {"first": FIRST, "all": PEOPLE}[which]
        after = replace(self.model, imported=imported) if consent or imported == self.model.imported else None
        self.run(kill, after, "import_study", **self.lab.files[which], replace=consent)

    @rule(name=TABLES, kill=KILLS)
    def add_table(self, name, kill):
        after = replace(self.model, tables=self.model.tables | {name})
        self.run(kill, after, "import_study", phenotypes=self.lab.folder / f"{name}.csv")

    @rule(name=TABLES, kill=KILLS)
    def remove_table(self, name, kill):
        after = replace(self.model, tables=self.model.tables - {name}) if name in self.model.tables else None
        self.run(kill, after, "remove", table=f"{name}.csv")

    @rule(name=NAMES, number=st.integers(0, 2), consent=st.booleans(), kill=KILLS)
    def score(self, name, number, consent, kill):
        others = self.model.without(name)
        after = replace(self.model, scores=others | {(name, number)})
        after = after if consent or others == self.model.scores else None
        self.run(kill, after, "score", weights=self.lab.weights_file(number), name=name, replace=consent)

    @precondition(lambda self: self.model.scores)
    @rule(name=NAMES, kill=KILLS)
    def remove_score(self, name, kill):
        after = replace(self.model, scores=self.model.without(name))
        self.run(kill, after if after != self.model else None, "remove", name=name)

    @rule(seed=st.integers(0, 1), kill=KILLS)
    def train(self, seed, kill):
        self.run(kill, replace(self.model, trained_with=seed), "train", **TRAINING, seed=seed)

    @rule(number=st.integers(0, 5), kill=KILLS)
    def withdraw(self, number, kill):
        after = replace(self.model, withdrawn=self.model.withdrawn | {self.lab.ids[number]})
        self.run(kill, after, "remove", participants=[self.lab.ids[number]])

    @rule(which=st.sampled_from(["manifest.json", "tables/manifest.json"]))
    def lose_a_manifest(self, which):
        prsight.check(self.path)  # restores any that was lost earlier
        (self.path / which).unlink()

    @invariant()
    def is_as_the_model_says(self):
        assert self.holds(self.model)

    @rule()
    def check(self):
        assert set(prsight.check(self.path)["status"]) <= {"sound", "mended"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills need fork")
def test_random_commands_and_kills_leave_the_study_as_the_model_says(lab, tmp_path):
    heavy = ["prsight.removal", "prsight.analyses.training.run", "prsight.importing.genotypes", __name__]
    multiprocessing.set_forkserver_preload(heavy)
    start, kills = lab.imported(tmp_path / "start").path, []
    steps = settings(max_examples=12, stateful_step_count=15, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Commands(lab, start, kills), settings=steps)
    assert sum(kills) >= 10
