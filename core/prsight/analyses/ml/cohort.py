"""Who is in a comparison, with a count for everyone who is not."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from prsight.analyses.evaluation import covariates
from prsight.analyses.ml.design import PUBLISHED, Design, gwas_members
from prsight.analyses.ml.outcomes import first_values, outcome_name
from prsight.analyses.ml.panel import choose_panel, panel_dosages
from prsight.analyses.ml.results import group_of
from prsight.analyses.selection import ANCESTRIES, Selection, has_apoe, in_subset
from prsight.endophenotype.split import families_can_be_kept
from prsight.errors import NotEstimable
from prsight.labels import SUBSETS
from prsight.ml.cohort import AGE, Cohort, Layout, Mask
from prsight.protocols import protocol_named
from prsight.study.scores import set_of, set_table
from prsight.study.store import Study

FEWEST_PEOPLE = 50
FEWEST_IN_CLASS = 15


@dataclass(frozen=True)
class Assembled:
    """`people` is in the cohort's order, by participant ID; `left_out` counts the others by reason."""

    cohort: Cohort
    people: pd.DataFrame
    panel: pd.DataFrame
    left_out: dict[str, int]
    notes: tuple[str, ...]


def assemble(study: Study, design: Design, for_score: pd.Index | None = None) -> Assembled:
    """Those in the panel's GWAS cannot judge a model. They can train one: `for_score` names who does."""
    panel = choose_panel(study, design)
    people = study.participants.set_index("participant_id").join(first_values(study, design.outcome))
    barred = in_panels_gwas(study, design)
    if for_score is not None:
        people, barred = people[people.index.isin(for_score)], []
    people, left_out, notes = _select(people, design, has_apoe(study), barred)
    binary = people["value"].nunique() == 2
    outcome = (people["value"] == people["value"].max() if binary else people["value"]).to_numpy(float)
    _check_size(design, left_out, outcome, binary)

    related = families_can_be_kept(people["family"])
    if not related:
        notes.append("Too many are related to keep families apart, so this is prediction within families.")
    families = pd.factorize(people["family"])[0] if related else np.arange(len(people))
    adjusted = _covariates(study, people)
    layout = Layout(tuple(adjusted), tuple(panel["name"]), tuple(panel["weight"]), design.encoding)
    inputs = np.column_stack([adjusted.to_numpy(float), panel_dosages(study, panel, people)])
    return Assembled(Cohort(layout, inputs, outcome, binary, families), people, panel, left_out, tuple(notes))


def in_panels_gwas(study: Study, design: Design) -> list[str]:
    """The people whose outcomes helped choose the panel, and who therefore cannot judge it."""
    members = gwas_members(study, design.panel)
    if design.panel != PUBLISHED and (stored := set_of(study, design.panel, design.protocol)).is_fitted_here:
        roles = set_table(study, stored.key, "roles")
        # Validation people chose its threshold, and relatives share the genotypes of those who were scanned.
        strict = protocol_named(design.protocol).evaluate_test_only
        members += list(roles.loc[roles["split"] != "test" if strict else roles["fitted"], "participant_id"])
    return members


def _select(
    people: pd.DataFrame, design: Design, knows_apoe: bool, barred: list[str]
) -> tuple[pd.DataFrame, dict[str, int], list[str]]:
    left_out: dict[str, int] = {}
    notes = []

    def keep(reason: str, mask: pd.Series | Mask) -> None:
        nonlocal people
        if not mask.all():
            left_out[reason] = int((~mask).sum())
            people = people[mask]

    keep("without genotypes that passed QC", people["sample_index"].notna())
    keep("without the outcome", people["value"].notna())
    if knows_apoe:
        keep("without a known APOE genotype", people["apoe"].notna())
    for column, name in (("age", "age"), ("sex", "sex"), ("pc1", "genetic PCs")):
        if column not in people or people[column].isna().all():
            notes.append(f"Not adjusted for {name}, which the study lacks.")
        else:
            columns = [column] if column != "pc1" else list(people.filter(regex="^pc[1-5]$"))
            keep(f"without {name}", people[columns].notna().all(axis=1))
    keep("among those who chose the panel", ~people.index.isin(barred))
    if not protocol_named(design.protocol).ml_everyone:
        keep("outside the main ancestry group", people["main_ancestry"])
        if families_can_be_kept(people["family"]):
            keep("with a relative who is kept", ~people["family"].duplicated())
    return people, left_out, notes


def _check_size(design: Design, left_out: dict[str, int], outcome: np.ndarray, binary: bool) -> None:
    name = outcome_name(design.outcome)
    if len(outcome) < FEWEST_PEOPLE:
        reasons = "".join(f"; {count:,} are {reason}" for reason, count in left_out.items())
        raise NotEstimable(
            f"Predicting {name} needs {FEWEST_PEOPLE} people, and there are {len(outcome)}{reasons}."
        )
    if np.ptp(outcome) == 0:
        raise NotEstimable(f"{name} is the same in everyone, so there is nothing to predict.")
    if binary and min(outcome.sum(), (1 - outcome).sum()) < FEWEST_IN_CLASS:
        raise NotEstimable(
            f"Predicting {name} needs at least {FEWEST_IN_CLASS} people with it and without it."
        )


def _covariates(study: Study, people: pd.DataFrame) -> pd.DataFrame:
    frame = covariates(study, people.assign(baseline_age=people["age"]), ["baseline_age", "sex"])[0]
    frame = frame.rename(columns=lambda name: {"baseline_age": AGE, "sex": "Sex"}.get(name, name.upper()))
    cohorts = pd.get_dummies(
        people["cohort"].fillna("unknown"), prefix="Cohort", prefix_sep=": ", dtype=float
    )
    return frame.join(cohorts.iloc[:, 1:])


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
