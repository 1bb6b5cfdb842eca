"""A score's weights as a PGS Catalog scoring file, for another study or another tool."""

import pandas as pd

from prsight.analyses.score_methods import SCORE_METHODS
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, form_of, models_named, selected_score
from prsight.errors import NotApplicable, NotEstimable
from prsight.genetics.builds import HUMAN_BUILDS
from prsight.study.records import Form, Model
from prsight.study.store import Study, StudyLike, as_study

_COLUMNS = {
    "variant_id": "rsID",
    "chrom": "chr_name",
    "pos": "chr_position",
    "effect_allele": "effect_allele",
    "other_allele": "other_allele",
}


def scoring_file(study: StudyLike, selection: Selection) -> str:
    """The selected score, threshold and APOE form, in format 2.0. Its sums are the score's raw values."""
    study = study if isinstance(study, Study) else as_study(study)
    name = selected_score(study, selection)
    model = next(iter(models_named(study, selection, [name])), None)
    if model is None or not (weight_rows := SCORE_METHODS[model.run.method].weight_rows):
        raise NotApplicable(f"{name} is not stored as a sum of variant weights, so it has no scoring file.")
    form = form_of(model, selection)
    rows, build = weight_rows(study, model.run, form)
    if rows.empty:
        raise NotEstimable(f"{name} has no variants in this form.")
    entries = {
        "format_version": "2.0",
        "pgs_name": name,
        "genome_build": build if build in HUMAN_BUILDS else "NR",
        "variants_number": len(rows),
        "weight_type": "beta",
        **_provenance(study, selection, model, form),
    }
    header = "".join(f"#{key}={' '.join(str(value).split())}\n" for key, value in entries.items())
    return "###PGS CATALOG SCORING FILE\n" + header + _table(rows)


def _provenance(study: Study, selection: Selection, model: Model, form: Form) -> dict[str, object]:
    """Keys of our own, which other tools pass over."""
    entries: dict[str, object] = {"prsight_apoe_region": "included" if form.with_apoe else "excluded"}
    if study.simulated:
        entries["prsight_simulated"] = "made in a simulated study; not for real people"
    if form.threshold:
        entries["prsight_p_threshold"] = form.threshold
    if model.run.protocol:
        entries["prsight_protocol"] = model.run.protocol
    if model.has_builders or model.run.details["source"]["is_trained"]:
        entries["prsight_trained"] = "fitted to a study's own people; never judge it in them"
    return entries | _scale(study, selection, form.score)


def _scale(study: Study, selection: Selection, name: str) -> dict[str, object]:
    """The mean and SD that turn a raw sum into this study's z."""
    try:
        values = score_values(study, selection, name).dropna()
    except NotEstimable:
        return {}
    sd = float(values["raw"].std() / values["z"].std())
    return {"prsight_mean": float(values["raw"].mean() - sd * values["z"].mean()), "prsight_sd": sd}


def _table(rows: pd.DataFrame) -> str:
    table = rows[list(_COLUMNS)].astype(str).rename(columns=_COLUMNS)
    # Leaves out the placeholders, and anything that a spreadsheet would run as a formula.
    table = table.where(
        table.apply(lambda cells: cells.str.fullmatch(r"[\w<*][^\s\"]*")) & (table != "0"), ""
    )
    if "bend" in rows:
        table["dosage_0_weight"] = rows["base"]
        table["dosage_1_weight"] = rows["base"] + rows["weight"]
        table["dosage_2_weight"] = rows["base"] + 2 * rows["weight"] + rows["bend"]
    else:
        table["effect_weight"] = rows["weight"]
    return str(table.to_csv(sep="\t", index=False, lineterminator="\n"))
