"""A score's weights as a PGS Catalog scoring file, for another study or another tool."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

from prsight.analyses.score_values import score_values
from prsight.analyses.scoring.match import at_position
from prsight.analyses.selection import Selection, form_of, selected_score
from prsight.errors import NotApplicable, NotEstimable
from prsight.genetics.builds import HUMAN_BUILDS
from prsight.genetics.matching import FATE_NAMES, Fate, sharing_a_position
from prsight.readers.summary_statistics import passes
from prsight.study.scores import APOE_ALONE, Form, StoredSet, set_of, set_table
from prsight.study.store import Study, StudyLike, as_study, parquet_source

_COLUMNS = {
    "variant_id": "rsID",
    "chrom": "chr_name",
    "pos": "chr_position",
    "effect_allele": "effect_allele",
    "other_allele": "other_allele",
}
_IN_FORM = "score = ? AND threshold IS NOT DISTINCT FROM ? AND with_apoe = ?"
_APPLIED = [FATE_NAMES[fate] for fate in (Fate.MATCHED, Fate.FLIPPED, Fate.APOE_GENOTYPE)]


def scoring_file(study: StudyLike, selection: Selection) -> str:
    """The selected score, threshold and APOE form, in format 2.0. Its sums are the score's raw values."""
    study = study if isinstance(study, Study) else as_study(study)
    name = selected_score(study, selection)
    stored = None if name == APOE_ALONE else set_of(study, name, selection.protocol)
    if stored is None or stored.kind not in ("trained", "published", "summary"):
        raise NotApplicable(f"{name} is not stored as a sum of variant weights, so it has no scoring file.")
    form = form_of(stored, name, selection)
    if stored.kind == "trained":
        rows, build = _trained_rows(study, stored, form), study.build
    else:
        rows, build = _applied_rows(study, stored, form), stored.details["source"]["build"]
    if rows.empty:
        raise NotEstimable(f"{name} has no variants in this form.")
    entries = {
        "format_version": "2.0",
        "pgs_name": name,
        "genome_build": build if build in HUMAN_BUILDS else "NR",
        "variants_number": len(rows),
        "weight_type": "beta",
        **_provenance(study, selection, stored, form),
    }
    header = "".join(f"#{key}={' '.join(str(value).split())}\n" for key, value in entries.items())
    return "###PGS CATALOG SCORING FILE\n" + header + _table(rows)


def _trained_rows(study: Study, stored: StoredSet, form: Form) -> pd.DataFrame:
    rows = study.query(
        f"""SELECT variant_index, variant_id, chrom, pos, ref, alt, alt_weight, effect_is_alt
        FROM {parquet_source(study.path / stored.files["weights"])} JOIN variants USING (variant_index)
        WHERE {_IN_FORM} AND alt_weight != 0 ORDER BY variant_index""",
        astuple(form),
    )
    # Where variants share a position, only ALT says which one is meant.
    crowded = sharing_a_position(at_position(study, rows.astype({"chrom": "category"})))
    is_alt = rows["effect_is_alt"] | rows["variant_index"].isin(crowded["variant_index"])
    rows = rows.assign(
        effect_allele=np.where(is_alt, rows["alt"], rows["ref"]),
        other_allele=np.where(is_alt, rows["ref"], rows["alt"]),
        weight=np.where(is_alt, rows["alt_weight"], -rows["alt_weight"]),
    )
    typed = study.query(
        f"""SELECT '' AS variant_id, '19' AS chrom, 0 AS pos, allele AS effect_allele, '' AS other_allele,
            weight FROM {parquet_source(study.path / stored.files["apoe_weights"])} WHERE {_IN_FORM}""",
        astuple(form),
    )
    return pd.concat([rows, typed], ignore_index=True) if len(typed) else rows


def _applied_rows(study: Study, stored: StoredSet, form: Form) -> pd.DataFrame:
    log = set_table(study, stored.key, "match_log")
    rows = log[log["fate"].isin(_APPLIED) & (form.with_apoe | ~log["in_apoe_region"])]
    return rows[passes(rows["neg_log10_p"].to_numpy(), form.threshold)] if form.threshold else rows


def _provenance(study: Study, selection: Selection, stored: StoredSet, form: Form) -> dict[str, object]:
    """Keys of our own, which other tools pass over."""
    entries: dict[str, object] = {"prsight_apoe_region": "included" if form.with_apoe else "excluded"}
    if study.simulated:
        entries["prsight_simulated"] = "made in a simulated study; not for real people"
    if form.threshold:
        entries["prsight_p_threshold"] = form.threshold
    if stored.protocol:
        entries["prsight_protocol"] = stored.protocol
    if stored.is_fitted_here:
        entries["prsight_split"] = Path(stored.files["roles"]).stem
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
