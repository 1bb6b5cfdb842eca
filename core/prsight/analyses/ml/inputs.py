"""A sample as the arrays that the models learn from."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from prsight.analyses.builders import in_gwas_of
from prsight.analyses.ml.panel import choose_panel, panel_builders, panel_dosages, panel_sources
from prsight.analyses.ml.settings import ComparisonSettings
from prsight.analyses.outcome import Outcome, outcome_name
from prsight.analyses.sample import Sample, select_sample
from prsight.analyses.selection import ANCESTRIES, Selection, has_apoe, in_subset, people_by_id
from prsight.analyses.variables import column_words, digested_as
from prsight.covariates import DEFAULT_COVARIATES
from prsight.errors import NotEstimable
from prsight.exclusions import Rule
from prsight.labels import SUBSETS, listed
from prsight.ml.catalogue import models_for
from prsight.ml.cohort import Cohort, Layout, Mask
from prsight.protocols import protocol_named
from prsight.schema import is_pc
from prsight.study.columns import GENOTYPES, members_column, person_column
from prsight.study.files import digest_of
from prsight.study.store import Study

FEWEST_PEOPLE = 50
FEWEST_IN_CLASS = 15
_COVARIATES = DEFAULT_COVARIATES.without("education")


@dataclass(frozen=True)
class Assembled:
    """The cohort's rows are the sample's people."""

    cohort: Cohort
    sample: Sample
    panel: pd.DataFrame

    @cached_property
    def digest(self) -> str:
        """Of all that a fit depends on but its seed, so that equal runs share their work."""
        cohort = self.cohort
        arrays = b"".join(array.tobytes() for array in (cohort.inputs, cohort.outcome, cohort.families))
        return digest_of(hashlib.sha256(arrays).hexdigest(), cohort.layout, models_for(cohort.binary))


def assemble(study: Study, settings: ComparisonSettings, trainers: Mask | None = None) -> Assembled:
    """Those who chose the panel cannot judge a model. They can train one: `trainers` marks who does."""
    people, outcome = people_by_id(study), Outcome.named(study, settings.outcome)
    panel = choose_panel(study, settings.panel, settings.panel_size, settings.protocol)
    rules = [Rule("without genotypes that passed QC", people["sample_index"].isna())]
    if has_apoe(study):
        rules.append(Rule("without a known APOE genotype", people["apoe"].isna()))
    if trainers is None:
        rules.append(Rule("among those who chose the panel", _chose_the_panel(study, settings)))
    else:
        rules.append(Rule("in the test set", ~trainers))
    takes_everyone = protocol_named(settings.protocol).ml_everyone
    if not takes_everyone:
        rules.append(Rule("outside the main ancestry group", ~people["main_ancestry"]))
    selection = Selection(protocol=settings.protocol, covariates=settings.covariates)
    sample = select_sample(study, selection, (), outcome, _COVARIATES, rules=rules)
    if settings.covariates:
        sample = sample.remarking(
            f"Also adjusted for {listed(list(map(column_words, settings.covariates)))}."
        )
    if not takes_everyone:
        unrelated = ~pd.Series(sample.families).duplicated()
        # A colony has too few families for one member of each to be a sample.
        if unrelated.sum() >= FEWEST_PEOPLE:
            sample = sample.without(Rule("with a relative who is kept", ~unrelated))

    values, binary = sample.people["value"].to_numpy(float), outcome.kind == "binary"
    _check_size(sample, outcome, values)
    terms = [term.upper() if is_pc(term) else term[0].upper() + term[1:] for term in sample.covariates]
    layout = Layout(tuple(terms), tuple(panel["name"]), tuple(panel["weight"]), settings.encoding)
    inputs = np.column_stack([sample.covariates.to_numpy(float), panel_dosages(study, panel, sample.people)])
    return Assembled(Cohort(layout, inputs, values, binary, sample.families), sample, panel)


def inputs_of(study: Study, settings: ComparisonSettings) -> list[str]:
    """The columns that `assemble` reads. A visit's age counts with the outcome."""
    covariates = _COVARIATES.without("age")
    of_people = (
        "sample_index",
        "apoe",
        "family",
        "main_ancestry",
        *covariates.columns,
        *covariates.pc_columns,
    )
    return [
        GENOTYPES,
        *Outcome.named(study, settings.outcome).inputs,
        *map(person_column, of_people),
        *(digested_as(study, name) for name in settings.covariates if name != "age"),
        *map(members_column, panel_sources(study, settings.panel, settings.protocol)),
    ]


def _chose_the_panel(study: Study, settings: ComparisonSettings) -> Mask:
    barred = in_gwas_of(study, panel_sources(study, settings.panel, settings.protocol))
    if (roles := panel_builders(study, settings.panel, settings.protocol)) is not None:
        # Validation people chose its threshold, and relatives share the genotypes of those who were scanned.
        strict = protocol_named(settings.protocol).evaluate_test_only
        barred = barred | (roles["split"] != "test" if strict else roles["fitted"])
    return np.asarray(barred)


def _check_size(sample: Sample, outcome: Outcome, values: np.ndarray) -> None:
    name = outcome_name(outcome.name)
    if len(values) < FEWEST_PEOPLE:
        reasons = "".join(f"; {each.count:,} are {each.reason}" for each in sample.exclusions)
        raise NotEstimable(
            f"Predicting {name} needs {FEWEST_PEOPLE} people, and there are {len(values)}{reasons}."
        )
    if np.ptp(values) == 0:
        raise NotEstimable(f"{name} is the same in everyone, so there is nothing to predict.")
    if outcome.kind == "binary" and min(values.sum(), (1 - values).sum()) < FEWEST_IN_CLASS:
        raise NotEstimable(
            f"Predicting {name} needs at least {FEWEST_IN_CLASS} people with it and without it."
        )


def group_of(selection: Selection) -> str:
    """The name under which a selection's people are judged."""
    return f"{selection.subset}/{selection.ancestry}"


def judged_groups(people: pd.DataFrame) -> dict[str, Mask]:
    """Each choice of the shared selectors, then the subgroups that the results are broken down by."""
    subsets = list(SUBSETS) if people["apoe"].notna().any() else ["all"]
    selections = [Selection(subset=subset, ancestry=name) for subset, name in product(subsets, ANCESTRIES)]
    groups = {group_of(selection): in_subset(people, selection) for selection in selections}
    groups |= dict(_subgroups(people))
    return {name: members.to_numpy(bool) for name, members in groups.items()}


def _subgroups(people: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    ancestry = people["main_ancestry"].map({True: "main group", False: "other"})
    for kind, levels in (("Cohort", people["cohort"]), ("Sex", people["sex"]), ("Ancestry", ancestry)):
        if levels.nunique() > 1:
            yield from ((f"{kind}: {level}", levels == level) for level in sorted(levels.dropna().unique()))
