"""Select the people who build the scores, and derive their components. No test person's data is read."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.analyses.split import first_complete_visits, study_split
from prsight.endophenotype.components import WEAK_AGREEMENT, Components, fit_components
from prsight.endophenotype.markers import prepare_measure
from prsight.endophenotype.sample import DiscoverySample
from prsight.endophenotype.settings import TrainingSettings
from prsight.endophenotype.split import families_can_be_kept
from prsight.errors import InputError, NotApplicable
from prsight.genetics.apoe import APOE_SNPS, allele_counts, alt_marks_haplotype
from prsight.labels import about
from prsight.study.genotypes import read_dosages
from prsight.study.store import Study, quote

LEAST_TRAINING = 40
LEAST_VALIDATION = 10
COVARIATES = ("age", "sex", "education")
SCAN_PCS = ("pc1", "pc2")


@lru_cache(maxsize=4)
def roles_of(study: Study, settings: TrainingSettings) -> pd.DataFrame:
    """Everyone's participant_id, split, complete and fitted (in the PCA and GWAS)."""
    for marker in settings.markers:
        if marker.measure not in study.measures:
            raise InputError(f"The study has no measure named '{marker.measure}' to use as a marker.")
    roles = study_split(study, settings.seed, settings.markers)
    sizes = roles.loc[roles["complete"], "split"].value_counts()
    if sizes.get("training", 0) < LEAST_TRAINING or sizes.get("validation", 0) < LEAST_VALIDATION:
        raise NotApplicable(_too_few(study, settings, int(sizes.sum())))
    scanned = ["training"] if settings.protocol.scan_training_only else ["training", "validation"]
    return roles.assign(fitted=roles["complete"] & roles["split"].isin(scanned))


@lru_cache(maxsize=2)
def discovery_sample(study: Study, settings: TrainingSettings) -> DiscoverySample:
    roles = roles_of(study, settings).set_index("participant_id")
    roles = roles[roles["complete"] & (roles["split"] != "test")]
    people = study.participants.set_index("participant_id").loc[roles.index]
    visits = first_complete_visits(study, settings.markers).set_index("participant_id").loc[roles.index]
    scanned = roles["fitted"].to_numpy()

    prepared = {marker.measure: prepare_measure(visits, marker, scanned) for marker in settings.markers}
    measures = pd.DataFrame({name: measure.values for name, measure in prepared.items()})
    covariates, notes = filled_covariates(people.assign(age=visits["age"]), scanned)
    components = fit_components(measures, covariates.to_numpy(), scanned, settings.markers, settings.domains)
    notes += [note for measure in prepared.values() for note in measure.notes] + _weak_notes(components)
    pcs = [name for name in covariates if name in SCAN_PCS]
    return DiscoverySample(
        samples=people["sample_index"].to_numpy(np.int64),
        families=(people["family"] if families_can_be_kept(people["family"]) else people.index).factorize()[
            0
        ],
        training=(roles["split"] == "training").to_numpy(),
        scanned=scanned,
        components=components,
        covariates=covariates.drop(columns=pcs),
        pcs=covariates[pcs],
        apoe=apoe_alleles(study, people, people.index[scanned]),
        notes=tuple(notes),
    )


def filled_covariates(people: pd.DataFrame, fitted: NDArray[np.bool_]) -> tuple[pd.DataFrame, list[str]]:
    """Age, sex, education and two PCs, with gaps at the `fitted` rows' mean, and notes on what is lacking."""
    frame = people.reindex(columns=[*COVARIATES, *SCAN_PCS])
    frame = frame.assign(sex=frame["sex"].map({"male": 1.0, "female": 0.0})).astype(float)
    varies = frame[fitted].nunique() > 1
    notes = []
    if lacking := [name.replace("pc", "PC") for name in frame.columns[~varies]]:
        notes.append(f"Not adjusted for {', '.join(lacking)}: missing from the study, or the same for all.")
    frame = frame.loc[:, varies]
    for name, gaps in frame.isna().sum().items():
        if gaps:
            notes.append(f"Missing {name} was set to the mean for {about(gaps)} people.")
    return frame.fillna(frame[fitted].mean()), notes


def apoe_variants(study: Study) -> pd.DataFrame:
    """variant_index and effect_is_alt of the APOE SNPs that the genotypes have, indexed by "e4" and "e2"."""
    rows = {}
    for rsid, index in study.facts["genotypes"].get("apoe_variants", {}).items():
        ref, alt = study.query("SELECT ref, alt FROM variants WHERE variant_index = ?", [index]).iloc[0]
        rows[APOE_SNPS[rsid].haplotype] = (index, bool(alt_marks_haplotype(rsid, ref, alt)))
    return pd.DataFrame(list(rows.values()), list(rows), ["variant_index", "effect_is_alt"])


def apoe_alleles(study: Study, people: pd.DataFrame, reference: pd.Index) -> pd.DataFrame:
    """Copies of ε4 and ε2 in genotyped people, for the alleles that vary among the `reference` people.

    The SNP's dosage stands unless the APOE genotype, which may have been typed directly, contradicts it.
    """
    copies = allele_counts(people["apoe"])[["e4", "e2"]]
    samples = people["sample_index"].to_numpy(np.int64)
    for allele, index, effect_is_alt in apoe_variants(study).itertuples():
        alt = read_dosages(study, [index], samples)[:, 0].astype(float)
        dosage = pd.Series(alt if effect_is_alt else 2 - alt, people.index)
        is_called = ~np.isnan(read_dosages(study, [index], samples, impute=False)[:, 0])
        agrees = is_called & ((copies[allele] - dosage).abs() < 0.11)
        copies[allele] = dosage.where(agrees | copies[allele].isna(), copies[allele])
    known = copies.loc[reference]
    return copies.fillna(known.mean()).loc[:, known.nunique() > 1]


def _weak_notes(components: Components) -> list[str]:
    return [
        f"The {domain} component is a weak match: it correlates {agreement:.2f} with its own markers' mean."
        for domain, agreement in components.agreement.items()
        if agreement < WEAK_AGREEMENT
    ]


def _too_few(study: Study, settings: TrainingSettings, n_complete: int) -> str:
    names = [marker.measure for marker in settings.markers]
    counts = [f"count(DISTINCT participant_id) FILTER ({quote(name)} IS NOT NULL)" for name in names]
    measured = study.query(f"SELECT {', '.join(counts)} FROM visits").iloc[0].to_numpy()
    return (
        f"Only {n_complete:,} genotyped people have all markers at one visit, too few for "
        f"{LEAST_TRAINING} in training and {LEAST_VALIDATION} in validation beside a test set. "
        f"The scarcest marker is {names[measured.argmin()]}, measured in {measured.min():,} people."
    )
