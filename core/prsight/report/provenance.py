"""What it takes to redo a report: seeds, input digests and scoring files."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prsight.analyses.export import scoring_file
from prsight.analyses.selection import Selection
from prsight.errors import Damaged, NotApplicable, NotEstimable
from prsight.exports import file_stem
from prsight.study.runs import runs_of
from prsight.study.store import Study

# Beyond this, a published score's file would dwarf the report; `prsight export` writes it.
MOST_WEIGHTS = 100_000


def seeds(study: Study) -> dict[str, int]:
    found = {"Simulation": study.simulated["seed"]} if study.simulated else {}
    return found | {run.key: run.settings["seed"] for run in runs_of(study) if "seed" in run.settings}


def input_digests(study: Study) -> list[tuple[str, str]]:
    sources = [*study.facts.get("sources", []), *study.facts.get("genotypes", {}).get("sources", [])]
    digests = [(source["name"], source["sha256"]) for source in sources]
    for run in runs_of(study):
        if file := run.files.get("fitted_weights", run.files.get("weights")):
            digests.append((f"Stored weights, {run.key}", Path(file).stem))
    return digests


def scoring_files(study: Study, selections: Iterable[Selection]) -> dict[str, str]:
    """By file name: both forms of every score, at the chosen threshold and at any other that is shown."""
    files = {}
    shown = {(selection.protocol, selection.threshold) for selection in selections}
    for run in runs_of(study):
        thresholds = {threshold for protocol, threshold in shown if run.is_named or run.protocol == protocol}
        if not thresholds or run.unscored or run.details.get("rows", 0) > MOST_WEIGHTS:
            continue
        for form in run.forms:
            if form.threshold in {run.chosen_threshold, *thresholds}:
                selection = Selection(
                    form.score, form.threshold, form.with_apoe, protocol=run.protocol or "held-out"
                )
                parts = (form.score, run.protocol, form.threshold, not form.with_apoe and "without APOE")
                name = file_stem(" ".join(str(part) for part in parts if part))
                with suppress(NotApplicable, NotEstimable, Damaged):  # no sum of weights, or none to be had
                    files[f"{name}.txt"] = scoring_file(study, selection)
    return files
