"""A score's values for everyone, on the scale that its reference people fix."""

from functools import lru_cache
from threading import Lock

import pandas as pd
from cachetools import LRUCache, cached

from prsight.analyses.builders import in_gwas_of, roles_in
from prsight.analyses.selection import Selection, form_of, people_by_id
from prsight.errors import NotApplicable, NotEstimable
from prsight.genetics.published import alzheimer_variants
from prsight.labels import score_label
from prsight.outcomes.scaling import scale_score
from prsight.protocols import protocol_named
from prsight.study.records import Form
from prsight.study.scores import APOE_ALONE, model_named, raw_values
from prsight.study.store import Study

_VALUES_KEPT = 3_200_000  # people times scores


def score_values(study: Study, selection: Selection, name: str) -> pd.DataFrame:
    """Everyone's raw, z, value, percentile and group, on a scale that no choice of people changes."""
    if name == APOE_ALONE:
        return _apoe_alone(study, selection.protocol)
    return _scaled(
        study, form_of(model_named(study, name, selection.protocol), selection), selection.protocol
    )


@lru_cache(maxsize=4)
def _apoe_alone(study: Study, protocol: str) -> pd.DataFrame:
    apoe = people_by_id(study)["apoe"]
    if apoe.isna().all():
        raise NotApplicable("This study has no APOE genotypes.")
    beta = alzheimer_variants().set_index("rsid")["beta"]
    weights = {
        genotype: genotype.count("4") * beta["rs429358"] + genotype.count("2") * beta["rs7412"]
        for genotype in apoe.dropna().unique()
    }
    raw = apoe.map(weights).astype(float)
    return scale_score(raw, raw, None if protocol_named(protocol).unit_is_sd else raw)


@cached(LRUCache(_VALUES_KEPT, getsizeof=len), lock=Lock())
def _scaled(study: Study, form: Form, protocol: str) -> pd.DataFrame:
    model = model_named(study, form.score, protocol)
    raw = raw_values(study, model, form).reindex(people_by_id(study).index)
    if raw.isna().all():
        raise NotEstimable(f"Nobody who is now in the study has a value of {score_label(model.name)}.")
    outside, training = ~in_gwas_of(study, model.run.gwas_sources), raw
    if model.has_builders:
        roles = roles_in(study, model.run)
        outside, training = outside & ~roles["fitted"], raw[roles["split"] == "training"]
    return scale_score(raw, raw[outside], None if protocol_named(protocol).unit_is_sd else training)
