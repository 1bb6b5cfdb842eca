"""Format 1's score sets and stored ML results, as runs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from prsight.genetics.apoe import APOE_SNPS
from prsight.genetics.signatures import signature, training_signature
from prsight.study import format_1
from prsight.study.columns import GENOTYPES, members_column, person_column, visit_column
from prsight.study.files import digest_of, scoring_digest, to_json
from prsight.study.format_1 import OldStudy
from prsight.study.integrity import is_intact
from prsight.study.records import (
    CLUMP,
    COMPARE,
    COMPARISON,
    LASSO,
    ML_SCORE,
    SHAP,
    SUPPLIED,
    TRAIN,
    WEIGHTS,
    Form,
    Run,
    run_key,
)

_TRAINING_SETTINGS = (
    *("markers", "protocol", "seed", "thresholds", "min_maf", "clump_r2", "clump_kb", "bootstraps"),
    *("keep_frequency", "folds", "retune"),
)
_ML_SETTINGS = ("outcome", "protocol", "panel", "panel_size", "encoding", "seed")
_OF_EVERYONE = ("sample_index", "family", "apoe", "sex", "pc1", "pc2")
_OUTCOME_COLUMNS = {"amyloid_positive": "amyloid_centiloid", "impaired": "diagnosis"}
# Format 1 knew that a run's data had changed, but not which.
_OTHER_DATA = {"other data": "unknown", GENOTYPES: "unknown"}


def migrate_runs(
    old: OldStudy, columns: Mapping[str, str]
) -> tuple[dict[str, Run], dict[str, dict[str, str]]]:
    """The manifest's runs, and the builders that it remembers."""
    runs: list[Run] = []
    builders = {}
    for entry in old.manifest["score_sets"].values():
        run = _scores(old, entry, columns)
        if known_by := _signature(old, run):
            builders[digest_of(Path(known_by).stem)] = {"signature": known_by, "roles": run.files["roles"]}
        runs.append(run)
    runs = [_with_panels_builders(old, run, runs) for run in runs]
    runs += [_comparison(old, stored, columns) for stored in old.all_kept("Comparison")]
    # Format 1 kept the explanations of earlier panels too, and showed that of the latest comparison.
    shown = {
        (run.protocol, run.settings["outcome"]): run.settings for run in runs if run.method == COMPARISON
    }
    for stored in old.all_kept("Explanation"):
        design = stored["design"]
        compared = shown.get((design["protocol"], design["outcome"]), design)
        if all(compared[name] == design[name] for name in _ML_SETTINGS):
            runs.append(_explanation(old, stored, columns))
    return {run.key: replace(run, identity=digest_of(run.files)) for run in runs}, builders


def _ml_settings(design: Mapping[str, Any]) -> dict[str, Any]:
    return {**{name: design[name] for name in _ML_SETTINGS}, "covariates": []}


def _scores(old: OldStudy, entry: Mapping[str, Any], columns: Mapping[str, str]) -> Run:
    facts, kind, details = old.manifest["facts"], entry["kind"], dict(entry["details"])
    forms = tuple(Form(**form) for form in entry["forms"])
    name = forms[0].score
    is_current = entry["inputs"] in ("", old.genotype_digest, old.data_digest)
    run = Run(
        key=run_key(SUPPLIED, name),
        name=name,
        method=SUPPLIED,
        protocol=entry["protocol"],
        versions=format_1.VERSIONS,
        forms=forms,
        chosen_threshold=entry["chosen_threshold"],
        gwas_sources=(name,),
        details=details,
        files=entry["files"],
        applied_to=scoring_digest(columns, facts.get("build")) if is_current else "",
    )
    if kind in ("published", "summary"):
        source = dict(details["source"])
        source["is_trained"] = bool(source.pop("trained_on"))
        settings = {"min_match": details["min_match"], "bundled": details["bundled"]}
        unscored = (
            "" if is_current else facts.get("unscored", {}).get(name, "Its weights fit other genotypes.")
        )
        method = CLUMP if kind == "summary" else WEIGHTS
        run = replace(run, key=run_key(WEIGHTS, name), method=method, settings=settings, unscored=unscored)
        return replace(run, details={**details, "source": source})
    if kind == "trained":
        run = _training(old, run, columns, is_current)
    elif kind == "ml":
        settings = _ml_settings(details)
        run = replace(run, key=run_key(ML_SCORE, entry["protocol"], COMPARE), name=COMPARE, method=ML_SCORE)
        run = replace(
            run, settings=settings, inputs=_ml_inputs(settings, columns), gwas_sources=(details["panel"],)
        )
    return run if is_current else replace(run, inputs=_OTHER_DATA)


def _with_panels_builders(old: OldStudy, run: Run, runs: list[Run]) -> Run:
    """Format 1 took for test people those who had built an ML-PRS's panel in an earlier split."""
    for panel in runs if run.method == ML_SCORE else ():
        if panel.name == run.settings["panel"] and "roles" in panel.files:
            own, theirs = (old.read(each.files["roles"]).set_index("participant_id") for each in (run, panel))
            split = theirs["split"].reindex(own.index).fillna("test")
            own["split"] = own["split"].where(own["split"] != "test", split)
            return replace(run, files={**run.files, "roles": old.write(own.reset_index())})
    return run


def _training(old: OldStudy, run: Run, columns: Mapping[str, str], is_current: bool) -> Run:
    facts, details = old.manifest["facts"], run.details
    measures = [
        marker[key] for marker in details["markers"] for key in ("measure", "adjust_for") if marker[key]
    ]
    of_people = (*_OF_EVERYONE, "baseline_diagnosis", "education")
    read = [GENOTYPES, *map(visit_column, measures), *map(person_column, of_people)]
    files = {**run.files, "fitted_weights": run.files["weights"]}
    apoe_variants = facts["genotypes"].get("apoe_variants", {})
    if not is_current:
        del files["weights"]
        named = old.read(files["named_variants"])
        apoe_variants = {
            rsid: int(index)
            for rsid, snp in APOE_SNPS.items()
            for index in named["variant_index"][
                named["variant_id"].eq(rsid) | named["pos"].isin(snp.positions.values())
            ]
        }
    return replace(
        run,
        key=run_key(LASSO, str(run.protocol), TRAIN),
        name=TRAIN,
        method=LASSO,
        settings={**{name: details[name] for name in _TRAINING_SETTINGS}, "covariates": format_1.COVARIATES},
        inputs={column: columns.get(column, "") for column in read},
        gwas_sources=(),
        details={
            **{name: fact for name, fact in details.items() if name not in _TRAINING_SETTINGS},
            **{"build": facts.get("build"), "apoe_variants": apoe_variants, "parted_pairs": 0},
        },
        files=files,
    )


def _signature(old: OldStudy, run: Run) -> str | None:
    if not all(is_intact(old.folder / file) for file in run.files.values()):
        return None
    if run.method == LASSO:
        parts = ("fitted_weights", "apoe_weights", "named_variants", "points")
        return old.write(training_signature({name: old.read(run.files[name]) for name in parts}))
    if "match_log" in run.files and "roles" in run.files:
        return old.write(signature(old.read(run.files["match_log"])))
    return None


def _ml_inputs(design: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, str]:
    of_people = (*_OF_EVERYONE, "pc3", "pc4", "pc5", "cohort", "main_ancestry")
    outcome = visit_column(_OUTCOME_COLUMNS.get(design["outcome"], design["outcome"]))
    read = [GENOTYPES, outcome, *map(person_column, of_people), members_column(design["panel"])]
    return {column: columns.get(column, "") for column in read}


def _ml_run(method: str, design: Mapping[str, Any], columns: Mapping[str, str]) -> Run:
    return Run(
        key=run_key(method, design["protocol"], COMPARE, design["outcome"]),
        name=COMPARE,
        method=method,
        protocol=design["protocol"],
        settings=_ml_settings(design),
        inputs=_ml_inputs(design, columns),
        versions=format_1.VERSIONS,
    )


def _comparison(old: OldStudy, stored: Mapping[str, Any], columns: Mapping[str, str]) -> Run:
    design, arms, results, groups = (stored[name] for name in ("design", "arms", "results", "groups"))
    models = max(arms.values(), key=len)
    people = pd.DataFrame({f"in_{number}": members for number, members in enumerate(groups.values())})
    curves = [(name, *split) for name, each in results["curves"].items() for split in zip(*each, strict=True)]
    tables = {
        "panel": stored["panel"],
        "demographics": stored["demographics"],
        "people": people.assign(participant_id=None).join(results["predictions"]),
        "scores": results["scores"].assign(failure=""),
        "steps": results["steps"],
        "curves": pd.DataFrame(curves, columns=["name", "auc", "curve"]),
        "best_fits": pd.DataFrame(
            _best_fits(old, design, arms, results["splits"]), columns=["split", "dataset", "model", "setting"]
        ),
    }
    if importances := [
        falls.assign(grouped=grouped)
        for grouped in (True, False)
        if (falls := old.kept("importance", "_latest", design=design, arms=arms, grouped=grouped)) is not None
    ]:
        tables["importances"] = pd.concat(importances, ignore_index=True)
    run = _ml_run(COMPARISON, design, columns)
    asked = {"splits": stored["splits_wanted"], "models": models, "inner_folds": 5}
    return replace(
        run,
        settings={
            **run.settings,
            **asked,
            "grids": {model: format_1.GRIDS.get(model, {}) for model in models},
        },
        details={
            **{name: stored[name] for name in ("arms", "layout", "notes", "splits_finished")},
            **{name: results[name] for name in ("binary", "splits", "test_to_train")},
            "people": len(people),
            "exclusions": list(stored["left_out"].items()),
            "groups": {name: int(members.sum()) for name, members in groups.items()},
            "normality": [(*arm, p) for arm, p in results["normality"].items()],
        },
        files={name: old.write(table) for name, table in tables.items()},
    )


def _best_fits(
    old: OldStudy, design: Mapping[str, Any], arms: Mapping[str, Any], splits: int
) -> Iterator[tuple[int, str, str, str]]:
    for index in range(splits):
        known = old.kept("runs", "split_fits", design=design, index=index) or ()
        for dataset in ("genotypes", "genotypes+interactions"):
            if fits := [
                fit for fit in known if fit["dataset"] == dataset and fit["model"] in arms.get(dataset, ())
            ]:
                best = max(fits, key=lambda fit: fit["inner"])
                yield index, dataset, best["model"], to_json(best["setting"])


def _explanation(old: OldStudy, stored: Mapping[str, Any], columns: Mapping[str, str]) -> Run:
    def numbered(table: str, prefix: str) -> pd.DataFrame:
        return stored[table].set_axis(range(stored[table].shape[1]), axis=1).add_prefix(prefix)

    people = numbered("inputs", "input_").join(numbered("values", "shap_")).assign(base=stored["bases"])
    tables = {"people": people.reset_index(), "pairs": numbered("pairs", "with_"), "tests": stored["tests"]}
    return replace(
        _ml_run(SHAP, stored["design"], columns),
        details={"layout": stored["layout"], "unit": stored["unit"]},
        files={name: old.write(table) for name, table in tables.items() if table is not None},
    )
