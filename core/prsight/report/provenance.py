"""What it takes to redo a report: versions, seeds, input digests and scoring files."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version

from prsight import __version__
from prsight.analyses.scoring.export import scoring_file
from prsight.analyses.selection import Selection
from prsight.errors import NotApplicable, NotEstimable
from prsight.exports import file_stem
from prsight.study.scores import score_sets
from prsight.study.store import Study

# Beyond this, a published score's file would dwarf the report; `prsight export` writes it.
MOST_WEIGHTS = 100_000

_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "duckdb",
    "scikit-learn",
    "statsmodels",
    "lifelines",
    "shap",
)


def versions() -> dict[str, str]:
    import xgboost  # Its distribution goes by two names.

    libraries = {library: version(library) for library in _LIBRARIES}
    return {
        "PRSight": __version__,
        "Python": platform.python_version(),
        **libraries,
        "xgboost": xgboost.__version__,
    }


def seeds(study: Study) -> dict[str, int]:
    found = {"Simulation": study.simulated["seed"]} if study.simulated else {}
    for stored in score_sets(study):
        if stored.kind in ("trained", "ml"):
            name = "Split and training" if stored.kind == "trained" else "ML-PRS"
            found[f"{name}, {stored.protocol}"] = stored.details["seed"]
    return found


def input_digests(study: Study) -> list[tuple[str, str]]:
    sources = [*study.facts.get("sources", []), *study.facts.get("genotypes", {}).get("sources", [])]
    digests = [(source["name"], source["sha256"]) for source in sources]
    for stored in score_sets(study):
        if "weights" in stored.files:
            digest = stored.files["weights"].removeprefix("tables/").removesuffix(".parquet")
            digests.append((f"Stored weights, {stored.key}", digest))
    return digests


def scoring_files(study: Study, selections: Iterable[Selection]) -> dict[str, str]:
    """By file name: both forms of every score, at the chosen threshold and at any other that is shown."""
    files = {}
    shown = {(selection.protocol, selection.threshold) for selection in selections}
    for stored in score_sets(study):
        thresholds = {threshold for protocol, threshold in shown if stored.protocol in (None, protocol)}
        if not thresholds or stored.details.get("rows", 0) > MOST_WEIGHTS:
            continue
        for form in stored.forms:
            if form.threshold in {stored.chosen_threshold, *thresholds}:
                selection = Selection(
                    form.score, form.threshold, form.with_apoe, protocol=stored.protocol or "held-out"
                )
                parts = (form.score, stored.protocol, form.threshold, not form.with_apoe and "without APOE")
                name = file_stem(" ".join(str(part) for part in parts if part))
                with suppress(NotApplicable, NotEstimable):  # not a sum of weights, or of none
                    files[f"{name}.txt"] = scoring_file(study, selection)
    return files
