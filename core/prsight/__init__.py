"""PRSight: polygenic scores for Alzheimer's disease.

Names are loaded on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "PRSightError": "errors",
    "Selection": "analyses.selection",
    "Study": "study.store",
    "check": "study.check",
    "compare": "analyses.ml.commands",
    "demo": "simulate.demo",
    "explain": "analyses.ml.explain",
    "import_study": "intake",
    "importance": "analyses.ml.commands",
    "list": "analyses.inventory",
    "remove": "removal",
    "score": "analyses.scoring.apply",
    "scoring_file": "analyses.export",
    "table": "analyses.tables",
    "train": "analyses.training.run",
    "train_ml_score": "analyses.ml.commands",
    "view": "report.single",
    "workers": "parallel",
    "write_report": "report.document",
}
# `from prsight import *` must not hide the built-in list.
__all__ = [name for name in _HOMES if name != "list"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prsight' has no attribute '{name}'")
    return getattr(import_module(f"prsight.{_HOMES[name]}"), "list_runs" if name == "list" else name)


def __dir__() -> list[str]:
    return list(_HOMES)
