"""Trained weights apart from the genotypes that they were fitted on: as a file's rows, and in new data."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from prsight.analyses.builders import roles_in
from prsight.analyses.scoring.match import at_position, locate
from prsight.analyses.scoring.sums import weighted_sums
from prsight.analyses.selection import people_by_id
from prsight.analyses.training.discovery import apoe_alleles, apoe_variants
from prsight.genetics.apoe import APOE_SNPS
from prsight.genetics.match_report import DEFAULT_MIN_MATCH
from prsight.genetics.matching import sharing_a_position
from prsight.study.columns import GENOTYPES
from prsight.study.records import Form, Run
from prsight.study.runs import run_source, run_table
from prsight.study.saving import FinishedRun
from prsight.study.store import Study

_FORM = ["score", "threshold", "with_apoe"]
_IN_FORM = "score = ? AND threshold IS NOT DISTINCT FROM ? AND with_apoe = ?"


def weight_rows(study: Study, run: Run, form: Form) -> tuple[pd.DataFrame, str | None]:
    """One form's effect alleles and weights, and the build of their positions."""
    rows = study.query(
        f"""SELECT variant_id, chrom, pos, ref, alt, alt_weight, effect_is_alt
        FROM {run_source(study, run, "fitted_weights")} AS weights
        JOIN {run_source(study, run, "named_variants")} AS named USING (variant_index)
        WHERE {_IN_FORM} AND alt_weight != 0 ORDER BY variant_index""",
        astuple(form),
    )
    # Where variants share a position, only ALT says which one is meant.
    sites = at_position(study, rows.astype({"chrom": "category"}))
    crowded = sites["at"][sites["variant_index"].isin(sharing_a_position(sites)["variant_index"])]
    is_alt = rows["effect_is_alt"] | rows.index.isin(crowded)
    rows = rows.assign(
        effect_allele=np.where(is_alt, rows["alt"], rows["ref"]),
        other_allele=np.where(is_alt, rows["ref"], rows["alt"]),
        weight=np.where(is_alt, rows["alt_weight"], -rows["alt_weight"]),
    )
    typed = study.query(
        f"""SELECT '' AS variant_id, '19' AS chrom, 0 AS pos, allele AS effect_allele, '' AS other_allele,
            weight FROM {run_source(study, run, "apoe_weights")} WHERE {_IN_FORM}""",
        astuple(form),
    )
    return pd.concat([rows, typed], ignore_index=True) if len(typed) else rows, run.details["build"]


def apply_again(study: Study, run: Run) -> FinishedRun:
    """Score the study's present people. Where its genotypes lack too much, the earlier values stay."""
    people = people_by_id(study).dropna(subset="sample_index")
    builders = people.index[roles_in(study, run)["fitted"][people.index]]
    apoe = apoe_alleles(study, people, builders if len(builders) > 1 else people.index)
    snps, on_apoe = _apart_from_apoe(study, run)
    found = snps.join(_places(study, run), on="variant_index", how="inner", rsuffix="_now")
    too_few = found["weight"].abs().sum() < DEFAULT_MIN_MATCH * snps["weight"].abs().sum()
    if too_few or not on_apoe["allele"].isin(apoe.columns).all():
        files = {name: file for name, file in run.files.items() if name != "weights"}
        return FinishedRun(replace(run, files=files, applied_to=study.scoring_digest))

    found = found.assign(
        variant_index=found["variant_index_now"], effect_is_alt=found["effect_is_alt"] == found["same_alt"]
    )
    forms = pd.MultiIndex.from_tuples(map(astuple, run.forms), names=_FORM)

    def by_form(rows: pd.DataFrame, key: str, values: pd.Series) -> pd.DataFrame:
        wide = values.groupby([rows[name] for name in (key, *_FORM)]).sum().unstack(_FORM, fill_value=0.0)
        return wide.reindex(columns=forms, fill_value=0.0)

    alt = by_form(found, "variant_index", _alt_weights(found))
    sums = weighted_sums(study, alt.index, alt.to_numpy(float))[people["sample_index"].to_numpy(int)]
    sums += 2 * by_form(found, "variant_index", found["weight"] * ~found["effect_is_alt"]).sum().to_numpy(
        float
    )
    alleles = by_form(on_apoe, "allele", on_apoe["weight"])
    sums += apoe[alleles.index].to_numpy(float) @ alleles.to_numpy(float)

    genotyped = on_apoe.join(apoe_variants(study), on="allele", how="inner")
    applied = pd.concat([genotyped, found]) if len(genotyped) else found
    applied = applied.astype({"variant_index": np.int64, "effect_is_alt": bool}).reset_index(drop=True)
    weights = applied[[*_FORM, "variant_index", "effect_is_alt"]].assign(alt_weight=_alt_weights(applied))
    raw = {form: pd.Series(values, people.index) for form, values in zip(run.forms, sums.T, strict=True)}
    return FinishedRun(run, raw, {"weights": weights})


def _alt_weights(rows: pd.DataFrame) -> pd.Series:
    return rows["weight"].where(rows["effect_is_alt"], -rows["weight"])


def _apart_from_apoe(study: Study, run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `weight` of each SNP's effect allele, and of each APOE `allele`."""
    fitted = run_table(study, run, "fitted_weights")
    fitted["weight"] = fitted["alt_weight"].where(fitted["effect_is_alt"], -fitted["alt_weight"])
    alleles = {index: APOE_SNPS[rsid].haplotype for rsid, index in run.details["apoe_variants"].items()}
    is_apoe = fitted["variant_index"].isin(alleles)
    on_apoe = fitted.loc[is_apoe, [*_FORM, "weight"]].assign(
        allele=fitted["variant_index"][is_apoe].map(alleles)
    )
    parts = [part for part in (on_apoe, run_table(study, run, "apoe_weights")) if len(part)]
    return fitted[~is_apoe], pd.concat(parts or [on_apoe], ignore_index=True).astype({"allele": object})


def _places(study: Study, run: Run) -> pd.DataFrame:
    """The run's variants among the study's present ones: variant_index and same_alt, by their old index."""
    named = run_table(study, run, "named_variants").set_index("variant_index")
    if run.inputs[GENOTYPES] == study.column_digests[GENOTYPES]:
        return pd.DataFrame({"variant_index": named.index, "same_alt": True}, named.index.rename(None))
    return locate(study, named, run.details["build"]).rename_axis(None)
