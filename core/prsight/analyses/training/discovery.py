"""Select the people who build the scores, and derive their components. No test person's data is read."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.analyses.adjustment import with_covariates
from prsight.analyses.sample import select_sample
from prsight.analyses.selection import Selection, people_by_id
from prsight.analyses.split import first_complete_visits, study_split
from prsight.analyses.variables import at_visits, column_words, digested_as, first_rows
from prsight.covariates import DEFAULT_COVARIATES, Covariates
from prsight.endophenotype.components import WEAK_AGREEMENT, Components, fit_components
from prsight.endophenotype.markers import prepare_measure
from prsight.endophenotype.sample import DiscoverySample
from prsight.endophenotype.settings import TrainingSettings
from prsight.errors import InputError, NotApplicable
from prsight.exclusions import Rule
from prsight.genetics.apoe import APOE_SNPS, allele_counts, alt_marks_haplotype
from prsight.labels import about, listed
from prsight.schema import is_pc
from prsight.study.columns import GENOTYPES, person_column, visit_column
from prsight.study.genotypes import read_dosages
from prsight.study.store import Study, quote

LEAST_TRAINING = 40
LEAST_VALIDATION = 10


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
    return sample_in_roles(study, settings, roles_of(study, settings))


def sample_in_roles(study: Study, settings: TrainingSettings, roles: pd.DataFrame) -> DiscoverySample:
    roles = roles.set_index("participant_id")
    people, families = _builders(study, roles[roles["complete"]])
    roles = roles.loc[people.index]
    visits = first_complete_visits(study, settings.markers).set_index("participant_id").loc[roles.index]
    scanned = roles["fitted"].to_numpy()
    columns = _covariates_at(study, settings.adjustment, visits["visit"])

    prepared = {marker.measure: prepare_measure(visits, marker, scanned) for marker in settings.markers}
    measures = pd.DataFrame({name: measure.values for name, measure in prepared.items()})
    terms = settings.adjustment.matrix(columns, scanned)
    components = fit_components(measures, terms.to_numpy(), scanned, settings.markers, settings.domains)
    notes = _covariate_notes(settings.adjustment, columns, terms)
    notes += [note for measure in prepared.values() for note in measure.notes] + _weak_notes(components)

    pcs, apoe = [name for name in terms if is_pc(name)], apoe_alleles(study, people, people.index[scanned])
    return DiscoverySample(
        samples=people["sample_index"].to_numpy(np.int64),
        families=families,
        training=(roles["split"] == "training").to_numpy(),
        scanned=scanned,
        components=components,
        covariates=terms.drop(columns=pcs),
        pcs=terms[pcs],
        # Adjusted for, APOE gets no weight of its own.
        apoe=apoe.iloc[:, :0] if {"apoe", "e4"} & set(settings.covariates) else apoe,
        notes=tuple(notes),
    )


def _covariates_at(study: Study, adjustment: Covariates, visit: pd.Series) -> pd.DataFrame:
    """At each builder's visit with every marker."""
    everyone = people_by_id(study)
    rows = first_rows(study, at_visits(study, "visit").eq(0).to_numpy()) + visit.reindex(everyone.index)
    return with_covariates(study, everyone, adjustment, rows.fillna(-1).to_numpy(int)).loc[visit.index]


def _builders(study: Study, complete: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The training and validation people by ID, and their families. Each set is a sample of its own."""
    ids, parts = people_by_id(study).index, []
    for number, split in enumerate(("training", "validation")):
        outside = Rule(f"outside the {split} set", ~ids.isin(complete.index[complete["split"] == split]))
        sample = select_sample(study, Selection(), rules=[outside])
        parts.append(sample.people.assign(family=2 * sample.families + number))
    people = pd.concat(parts).sort_index()
    return people, people["family"].to_numpy(np.int64)


def inputs_of(study: Study, settings: TrainingSettings) -> list[str]:
    """The columns that training reads. A visit's age counts with each of its measures."""
    adjustment = settings.adjustment.without("age")
    of_people = (
        "sample_index",
        "family",
        "baseline_diagnosis",
        "apoe",
        *adjustment.pc_columns,
    )
    measures = [name for marker in settings.markers for name in (marker.measure, marker.adjust_for) if name]
    return [
        GENOTYPES,
        *map(visit_column, measures),
        *map(person_column, of_people),
        *(digested_as(study, name) for name in adjustment.columns),
    ]


def _covariate_notes(adjustment: Covariates, people: pd.DataFrame, terms: pd.DataFrame) -> list[str]:
    wanted = [*adjustment.without("cohort").columns, *adjustment.pc_columns]
    notes = []
    if lacking := [
        name.replace("pc", "PC") for name in wanted if name not in people or people[name].nunique() < 2
    ]:
        notes.append(f"Not adjusted for {', '.join(lacking)}: missing from the study, or the same for all.")
    for name in (name for name in wanted if name in people and people[name].nunique() > 1):
        if gaps := people[name].isna().sum():
            filling = "set to the mean" if name in terms or name == "apoe" else "made a category of its own"
            notes.append(f"Missing {name} was {filling} for {about(gaps)} people.")
    if added := [column_words(name) for name in adjustment.without(*DEFAULT_COVARIATES.columns).columns]:
        notes.append(f"Also adjusted for {listed(added)}.")
    return notes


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
