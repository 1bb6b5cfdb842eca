"""The words that say what a figure shows once it has left its page."""

from prsight.labels import format_threshold, subset_label
from prsight.views.panel import Scope


def context_line(scope: Scope) -> str:
    selection = scope.selection
    parts = [scope.study.name, subset_label(selection.subset)]
    if scope.study.simulated:
        parts.insert(0, "Simulated data")
    if not selection.uses_apoe:
        parts.append("scores without the APOE region")
    if selection.threshold:
        parts.append(f"p ≤ {format_threshold(selection.threshold)}")
    if selection.ancestry == "main":
        parts.append("main ancestry group")
    parts.append(f"{selection.protocol} protocol")
    if selection.in_discovery:
        parts.append("discovery sample")
    return " · ".join(parts)
