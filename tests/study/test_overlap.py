"""Every pair of writing commands, with the second run whole at the progress steps of the first.

By default the steps are dealt out: every pair meets, and every step is met by at least two commands.
PRSIGHT_EVERY_STEP=1 runs every pair at every step, which takes about six times as long.
"""

import os
from contextlib import suppress
from functools import cache
from itertools import count
from unittest.mock import patch

import pytest

import prsight
from prsight.study import results
from small_lab import copied, holdings

SLOW = [
    *("import people", "import table", "score x", "score panel", "train", "compare", "importance"),
    *("train ML-PRS", "explain", "remove table", "withdraw"),
]


def succeeds(command, *arguments):
    with suppress(prsight.PRSightError):
        command(*arguments)
        return True
    return False


@pytest.fixture(scope="module")
def in_turn(lab, busy_study, tmp_path_factory):
    """What the study holds after these commands, or None if one of them is refused."""
    folder = tmp_path_factory.mktemp("in-turn")

    @cache
    def study_after(*names):
        if not names:
            return busy_study
        if before := study_after(*names[:-1]):
            path = copied(before, folder / " then ".join(names))
            return path if succeeds(lab.commands()[names[-1]], path) else None
        return None

    return lambda *names: study_after(*names) and holdings(study_after(*names))


def overlapped(slow, quick, path, step):
    """Whether each succeeded."""
    steps, quick_succeeded = count(), []

    def progress(fraction, message):
        if next(steps) == step:
            # As in a process of its own, it does not wait for a result that this one is computing.
            with patch.object(results, "_computing", {}):
                quick_succeeded.append(succeeds(quick, path))

    slow_succeeded = succeeds(slow, path, progress)
    return slow_succeeded, *quick_succeeded


@pytest.mark.parametrize("slow", SLOW)
def test_the_end_state_is_that_of_some_order(lab, busy_study, in_turn, tmp_path, slow):
    commands, wrong = lab.commands(), []
    steps = []
    commands[slow](copied(busy_study, tmp_path / "study"), lambda *_: steps.append(len(steps)))
    stride = 1 if os.environ.get("PRSIGHT_EVERY_STEP") else min(len(steps), len(commands) // 2)
    for place, quick in enumerate(commands):
        for step in steps[place % stride :: stride]:
            path = copied(busy_study, tmp_path / "study")
            outcome = overlapped(commands[slow], commands[quick], path, step)
            done = [name for name, succeeded in zip((slow, quick), outcome, strict=True) if succeeded]
            if not done or holdings(path) not in (in_turn(*order) for order in (done[::-1], done)):
                wrong.append((quick, step, done))
    assert wrong == []


def test_a_score_beside_an_import_covers_the_newcomers(lab, busy_study, tmp_path):
    path, commands = copied(busy_study, tmp_path / "study"), lab.commands()
    assert overlapped(commands["score x"], commands["import people"], path, 3) == (True, True)
    scored = prsight.Study.open(path).query("SELECT DISTINCT participant_id FROM scores WHERE score = 'x'")
    assert len(scored) == len(lab.ids)


@pytest.mark.parametrize(("slow", "newer"), [("train", "train otherwise"), ("score x", "score another x")])
def test_a_slow_run_does_not_overwrite_a_newer_one(lab, busy_study, in_turn, tmp_path, slow, newer):
    path, commands = copied(busy_study, tmp_path / "study"), lab.commands()
    assert overlapped(commands[slow], commands[newer], path, 1) == (False, True)
    assert holdings(path) == in_turn(newer)


def test_an_import_during_a_comparison_loses_neither(lab, busy_study, in_turn, tmp_path):
    path, commands = copied(busy_study, tmp_path / "study"), lab.commands()
    assert overlapped(commands["compare"], commands["import people"], path, 1) == (True, True)
    assert holdings(path) == in_turn("import people", "compare")
