"""The variants that the models learn from, with the weights of the standard PRS."""

import numpy as np
import pandas as pd

from prsight.analyses.builders import roles_in
from prsight.analyses.scoring.apply import match_published
from prsight.analyses.scoring.match import locate
from prsight.analyses.selection import Selection, default_score, form_of, has_apoe
from prsight.errors import NotApplicable, NotComputed, NotEstimable
from prsight.genetics.apoe import allele_counts, alt_marks_haplotype, in_apoe_region
from prsight.genetics.published import BUNDLED, alzheimer_variants
from prsight.labels import score_label
from prsight.ml.cohort import E2, E4, Floats
from prsight.study.columns import GENOTYPES
from prsight.study.genotypes import read_dosages
from prsight.study.records import Model, Run
from prsight.study.results import cached
from prsight.study.runs import run_table
from prsight.study.scores import model_named, models_under, trainable_names
from prsight.study.store import Study

COMMON = 0.05
_APOE = {"rs429358": E4, "rs7412": E2}
_COLUMNS = ["name", "variant_id", "effect_allele", "weight", "variant_index", "effect_is_alt"]


@cached(scores=False)
def published_candidates(study: Study) -> pd.DataFrame:
    """The common published variants beyond APOE that the study has, largest effect first."""
    found = match_published(study)
    found = found[(found["frequency"] >= COMMON) & ~found["rsid"].isin(_APOE)]
    ranked = found.assign(weight=np.log(found["odds_ratio"])).sort_values(["weight", "beta"], key=abs)[::-1]
    ranked = ranked.rename(columns={"gene": "name", "rsid": "variant_id"})
    return ranked[_COLUMNS]


def panel_choices(study: Study, protocol: str) -> list[str]:
    """The published panel, where the study has some of it, then each score that has weights."""
    scores = [model.name for model in models_under(study, protocol) if model.has_weights]
    return list(dict.fromkeys([*([] if published_candidates(study).empty else [BUNDLED]), *scores]))


def default_panel(study: Study, outcome: str, protocol: str) -> str:
    """Without the published variants, the score trained for the outcome's own domain serves best."""
    if not published_candidates(study).empty:
        return BUNDLED
    own = [f"PRS_{marker.domain}" for marker in study.markers if marker.measure == outcome]
    if choices := panel_choices(study, protocol):
        return next(name for name in [*own, default_score(study, protocol), *choices] if name in choices)
    lack = "This study has none of the common published Alzheimer variants"
    if trainable_names(study):
        raise NotComputed(f"{lack}. Train its scores, and their variants serve.", "train", protocol=protocol)
    raise NotApplicable(f"{lack}, and no score whose variants could serve instead.")


def panel_sources(study: Study, name: str, protocol: str) -> tuple[str, ...]:
    """The scores whose listed GWAS members helped to choose the panel."""
    return (BUNDLED,) if name == BUNDLED else model_named(study, name, protocol).run.gwas_sources


def panel_builders(study: Study, name: str, protocol: str) -> pd.DataFrame | None:
    """Everyone's role in building the panel's score, if any of them had one."""
    model = None if name == BUNDLED else model_named(study, name, protocol)
    return roles_in(study, model.run) if model and model.has_builders else None


def choose_panel(study: Study, name: str, size: int, protocol: str) -> pd.DataFrame:
    """ε4 and ε2 come first. The others have chrom, pos, ref and alt too, to be found again by."""
    published = alzheimer_variants().set_index("rsid").loc[list(_APOE)]
    if name == BUNDLED:
        others, apoe_weights = published_candidates(study), np.log(published["odds_ratio"])
    else:
        others, apoe_weights = _score_candidates(study, model_named(study, name, protocol), size)
    if others.empty:
        raise NotEstimable(f"{score_label(name)} has no common variant beyond APOE in this study.")
    if has_apoe(study):
        apoe = published[["effect_allele"]].assign(name=pd.Series(_APOE), weight=apoe_weights)
        apoe = apoe.assign(variant_index=-1, effect_is_alt=True).reset_index(names="variant_id")
        others = pd.concat([apoe.fillna({"weight": 0.0}), others])
    panel = others.head(size).reset_index(drop=True)
    repeated = panel["name"].duplicated(keep=False)
    panel["name"] = panel["name"].mask(repeated, panel["name"] + " " + panel["variant_id"])
    sites = study.query(
        """SELECT variant_index, variant_id AS own_id, chrom, pos, ref, alt FROM variants
        WHERE variant_index IN ?""",
        [panel["variant_index"].tolist()],
    )
    return panel[_COLUMNS].merge(sites, how="left")


def panel_in(study: Study, run: Run, panel: pd.DataFrame) -> pd.DataFrame | None:
    """A run's panel among the study's present variants, or None where one is lacking."""
    is_snp = panel["variant_index"] >= 0
    if not (is_snp.all() or has_apoe(study)):
        return None
    if run.inputs[GENOTYPES] == study.column_digests[GENOTYPES]:
        return panel
    found = locate(study, panel[is_snp].assign(variant_id=panel["own_id"]), run.details["build"])
    if len(found) < is_snp.sum():
        return None
    found = found.reindex(panel.index)
    return panel.assign(
        variant_index=found["variant_index"].fillna(-1).astype(int),
        effect_is_alt=panel["effect_is_alt"] == found["same_alt"],
    )


def panel_dosages(study: Study, panel: pd.DataFrame, people: pd.DataFrame) -> Floats:
    """Copies of each effect allele. APOE's come from the called genotype, and are NaN where it is unknown."""
    others = panel[panel["variant_index"] >= 0]
    alt = read_dosages(study, others["variant_index"], people["sample_index"].to_numpy(int)).astype(float)
    dosages = np.where(others["effect_is_alt"].to_numpy(bool), alt, 2 - alt)
    if len(others) == len(panel):
        return dosages
    return np.column_stack([allele_counts(people["apoe"])[["e4", "e2"]], dosages])


def _score_candidates(study: Study, model: Model, size: int) -> tuple[pd.DataFrame, pd.Series]:
    """A score's common variants outside the APOE region, largest weight first, and its two APOE weights."""
    weights = run_table(study, model.run, "weights")
    apoe_variants = study.facts["genotypes"].get("apoe_variants", {})
    apoe_weights = _typed_apoe_weights(study, model)
    # Training may shrink all but APOE to nothing; the form without APOE still has those variants.
    for with_apoe in (True, False):
        form = form_of(model, Selection(with_apoe=with_apoe))
        at_threshold = weights["threshold"].isna() | (weights["threshold"] == form.threshold)
        own = (weights["score"] == form.score) & (weights["with_apoe"] == form.with_apoe) & at_threshold
        variants = _described(study, weights.loc[own, ["variant_index", "alt_weight"]])
        for rsid, index in apoe_variants.items():
            for row in variants[variants["variant_index"] == index].itertuples():
                apoe_weights[rsid] = row.alt_weight * (
                    1 if alt_marks_haplotype(rsid, row.ref, row.alt) else -1
                )
        is_apoe = in_apoe_region(variants["chrom"], variants["pos"], study.build or "other")
        is_apoe |= variants["variant_index"].isin(apoe_variants.values()).to_numpy()
        variants = variants[~is_apoe & variants["alt_frequency"].between(COMMON, 1 - COMMON)]
        if not variants.empty:
            break
    return _by_minor_allele(variants.head(size)), pd.Series(apoe_weights, dtype=float)


def _typed_apoe_weights(study: Study, model: Model) -> dict[str, float]:
    """Where APOE was typed but its SNPs were not, training keeps its weights apart."""
    if "apoe_weights" not in model.run.files:
        return {}
    table = run_table(study, model.run, "apoe_weights")
    own = table[
        (table["score"] == model.name)
        & (table["threshold"] == model.run.chosen_threshold)
        & table["with_apoe"]
    ]
    return dict(zip(own["allele"].map({"e4": "rs429358", "e2": "rs7412"}), own["weight"], strict=True))


def _described(study: Study, weights: pd.DataFrame) -> pd.DataFrame:
    return study.query(
        """SELECT variant_index, alt_weight, chrom, pos, variant_id, ref, alt, alt_frequency
        FROM chosen JOIN variants USING (variant_index) WHERE alt_weight != 0
        ORDER BY abs(alt_weight) DESC, variant_index""",
        chosen=weights,
    )


def _by_minor_allele(variants: pd.DataFrame) -> pd.DataFrame:
    """Counting minor alleles keeps interaction terms the same whichever allele the file calls ALT."""
    is_alt = variants["alt_frequency"] <= 0.5
    place = variants["chrom"] + ":" + variants["pos"].astype(str) + ":" + variants["alt"]
    unnamed = (variants["variant_id"] == ".") | variants["variant_id"].duplicated(keep=False)
    ids = variants["variant_id"].mask(unnamed, place)
    return variants.assign(
        name=ids,
        variant_id=ids,
        effect_allele=variants["alt"].where(is_alt, variants["ref"]),
        weight=variants["alt_weight"].where(is_alt, -variants["alt_weight"]),
        effect_is_alt=is_alt,
    )
