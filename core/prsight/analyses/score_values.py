"""A score's values for everyone, on the scale that its reference people fix."""

from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.selection import Selection, form_of, people_by_id
from prsight.errors import NotApplicable
from prsight.genetics.published import alzheimer_variants
from prsight.outcomes.scaling import scale_score
from prsight.protocols import protocol_named
from prsight.study.scores import (
    APOE_ALONE,
    ML_PRS,
    Form,
    raw_values,
    score_sets,
    set_of,
    set_table,
)
from prsight.study.store import Study


def score_values(study: Study, selection: Selection, name: str) -> pd.DataFrame:
    """Everyone's raw, z, value, percentile and group, on a scale that no choice of people changes."""
    unit_is_sd = protocol_named(selection.protocol).unit_is_sd
    if name == APOE_ALONE:
        return _scaled(study, None, Form(name), unit_is_sd)
    stored = set_of(study, name, selection.protocol)
    return _scaled(study, stored.key, form_of(stored, name, selection), unit_is_sd)


@lru_cache(maxsize=8)
def roles_in(study: Study, key: str) -> pd.DataFrame:
    roles = set_table(study, key, "roles").set_index("participant_id").reindex(people_by_id(study).index)
    return pd.DataFrame({"split": roles["split"].astype("category"), "fitted": roles["fitted"].eq(True)})


def in_own_gwas(study: Study, name: str) -> np.ndarray:
    """Who was in the GWAS behind this score or, for ML-PRS, behind the score that gave it its variants."""
    listed = []
    if study.has("gwas_members"):
        panels = [stored.details["panel"] for stored in score_sets(study) if stored.kind == "ml"]
        names = panels if name == ML_PRS else [name]
        listed = study.query("SELECT participant_id FROM gwas_members WHERE score IN ?", [names]).iloc[:, 0]
    return np.asarray(people_by_id(study).index.isin(listed))


def _apoe_alone(people: pd.DataFrame) -> pd.Series:
    if people["apoe"].isna().all():
        raise NotApplicable("This study has no APOE genotypes.")
    beta = alzheimer_variants().set_index("rsid")["beta"]
    weights = {
        genotype: genotype.count("4") * beta["rs429358"] + genotype.count("2") * beta["rs7412"]
        for genotype in people["apoe"].dropna().unique()
    }
    return people["apoe"].map(weights).astype(float)


@lru_cache(maxsize=32)
def _scaled(study: Study, key: str | None, form: Form, unit_is_sd: bool) -> pd.DataFrame:
    people = people_by_id(study)
    if key is None:
        raw = _apoe_alone(people)
        return scale_score(raw, raw, None if unit_is_sd else raw)
    stored = next(stored for stored in score_sets(study) if stored.key == key)
    raw = raw_values(study, stored, form).reindex(people.index)
    reference, training = raw[~in_own_gwas(study, form.score)], raw
    if stored.is_fitted_here:
        roles = roles_in(study, key)
        reference, training = raw[~roles["fitted"]], raw[roles["split"] == "training"]
    return scale_score(raw, reference, None if unit_is_sd else training)
