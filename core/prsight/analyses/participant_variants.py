"""The variants that move one person's score furthest from the cohort's average."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.participant import person_row
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, form_of, models_named, selected_score
from prsight.errors import NotApplicable, NotEstimable
from prsight.genetics.published import alzheimer_variants
from prsight.labels import score_label
from prsight.study.genotypes import read_dosages
from prsight.study.records import Form, Model
from prsight.study.runs import run_source
from prsight.study.store import Study

_READ_AT_ONCE = 1_000


@dataclass(frozen=True)
class Contributions:
    """In SDs of the score. `rest` is None for a person who cannot be ranked, as the total would rank them."""

    score: str
    top: pd.DataFrame  # variant_id, gene, chrom, pos, effect_allele, copies, average_copies, contribution
    variants: int
    rest: float | None


def top_variants(study: Study, selection: Selection, participant_id: str, count: int = 10) -> Contributions:
    person = person_row(study, participant_id)
    name = selected_score(study, selection)
    model = next(iter(models_named(study, selection, [name])), None)
    if model is None or not model.has_weights:
        raise NotApplicable(f"{score_label(name)} has no weights for single variants. Choose another score.")
    values = score_values(study, selection, name)
    own = values.loc[participant_id]
    if pd.isna(person["sample_index"]) or np.isnan(own["raw"]):
        raise NotApplicable("This person has no genotypes that passed quality control.")
    weights = _weights(study, model, form_of(model, selection))
    if weights.empty or not values["z"].any():
        raise NotEstimable(f"{score_label(name)} has no variants in this form.")

    top = _largest(study, weights, int(person["sample_index"]), count)
    top["contribution"] *= values["z"].std() / values["raw"].std()
    rest = float(own["z"] - top["contribution"].sum()) if person["main_ancestry"] else None
    return Contributions(name, _described(study, top), len(weights), rest)


def _weights(study: Study, model: Model, form: Form) -> pd.DataFrame:
    """By falling `reach`, the most that a variant could contribute in anyone."""
    return study.query(
        f"""SELECT variant_index, sum(alt_weight) AS weight, bool_or(effect_is_alt) AS effect_is_alt,
            2 * coalesce(alt_frequency, 0) AS mean, abs(weight) * greatest(mean, 2 - mean) AS reach
        FROM {run_source(study, model.run, "weights")} JOIN variants USING (variant_index)
        WHERE score = ? AND threshold IS NOT DISTINCT FROM ? AND with_apoe = ? AND alt_weight <> 0
        GROUP BY variant_index, alt_frequency ORDER BY reach DESC, variant_index""",
        [form.score, form.threshold, form.with_apoe],
    )


def _largest(study: Study, weights: pd.DataFrame, sample: int, count: int) -> pd.DataFrame:
    """Reads calls only until no remaining variant could enter the list."""
    top = None
    for start in range(0, len(weights), _READ_AT_ONCE):
        chunk = weights.iloc[start : start + _READ_AT_ONCE]
        if top is not None and len(top) == count and chunk["reach"].iloc[0] <= top["size"].iloc[-1]:
            break
        dosage = read_dosages(study, chunk["variant_index"], [sample], impute=False)[0].astype(float)
        # A missing call is scored at the average, and so contributes nothing.
        contribution = np.nan_to_num(chunk["weight"] * (dosage - chunk["mean"]))
        chunk = chunk.assign(dosage=dosage, contribution=contribution, size=np.abs(contribution))
        top = pd.concat([top, chunk]).nlargest(count, "size")
    return top


def _described(study: Study, top: pd.DataFrame) -> pd.DataFrame:
    indices = top["variant_index"].tolist()
    top = top.merge(
        study.query("SELECT * FROM variants WHERE variant_index IN ?", [indices]), on="variant_index"
    )
    is_alt = top["effect_is_alt"]
    described = top.assign(
        gene=top["variant_id"].map(alzheimer_variants().set_index("rsid")["gene"]).fillna(""),
        effect_allele=top["alt"].where(is_alt, top["ref"]),
        copies=top["dosage"].where(is_alt, 2 - top["dosage"]),
        average_copies=top["mean"].where(is_alt, 2 - top["mean"]),
    )
    return described[
        ["variant_id", "gene", "chrom", "pos", "effect_allele", "copies", "average_copies", "contribution"]
    ]
