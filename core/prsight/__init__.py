"""PRSight: polygenic scores for Alzheimer's disease.

Names are loaded on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "PRSightError": "errors",
    "Selection": "analyses.selection",
    "Study": "study.store",
    "compare": "analyses.ml.comparison",
    "demo": "simulate.demo",
    "explain": "analyses.ml.explain",
    "import_study": "importing.study",
    "importance": "analyses.ml.importance",
    "score": "analyses.scoring.apply",
    "scoring_file": "analyses.scoring.export",
    "table": "analyses.tables",
    "train": "analyses.training.run",
    "train_ml_score": "analyses.ml.score",
    "workers": "parallel",
    "write_report": "report.document",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prsight' has no attribute '{name}'")
    return getattr(import_module(f"prsight.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
