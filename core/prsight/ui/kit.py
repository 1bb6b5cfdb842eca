"""Everything that a page needs, under one name."""

from typing import Any

from prsight.jobs import Job
from prsight.ui.background import start_or_watch
from prsight.ui.choices import choice, number, recall, sections, set_choice, span, switch, typed
from prsight.ui.guard import open_page, switch_study
from prsight.ui.navigation import page
from prsight.ui.panels import download, explained, pick, show, table
from prsight.ui.question import ask
from prsight.ui.words import answer, caption, escape, notice, problem, text
from prsight.views.panel import Scope

__all__ = [
    "answer",
    "ask",
    "caption",
    "choice",
    "download",
    "escape",
    "explained",
    "job_control",
    "notice",
    "number",
    "open_page",
    "page",
    "pick",
    "problem",
    "recall",
    "sections",
    "set_choice",
    "show",
    "span",
    "start_or_watch",
    "switch",
    "switch_study",
    "table",
    "text",
    "typed",
]


def job_control(scope: Scope, label: str, verb: str, /, *, live: bool = False, **params: Any) -> Job | None:
    """A button that runs `prsight.<verb>` on the study in the background, or the progress of that run."""
    return start_or_watch(scope.study.path, label, verb, params, live=live)
