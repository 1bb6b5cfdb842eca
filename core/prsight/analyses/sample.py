"""The people of an analysis. `select_sample` alone decides who they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.adjustment import (
    alone_in_a_level,
    as_selected,
    covariate_names,
    require_open_outcome,
    with_covariates,
)
from prsight.analyses.builders import builder_rules
from prsight.analyses.groups import choice_rules, group_codes
from prsight.analyses.observed import observe
from prsight.analyses.outcome import Outcome
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, form_of, models_named, people_by_id
from prsight.analyses.variables import column_words
from prsight.covariates import Covariates, describe_terms
from prsight.errors import NotEstimable
from prsight.exclusions import Exclusion, Note, Rule, apply_rules
from prsight.genetics.families import families, largest_family, parted_pairs
from prsight.labels import about, format_threshold, listed, score_label
from prsight.outcomes.effects import Flags, Floats, Indices
from prsight.outcomes.follow_up import FollowUp
from prsight.protocols import Protocol, protocol_named
from prsight.study.records import Model
from prsight.study.runs import change_notes
from prsight.study.store import Study

UNADJUSTED = Covariates((), pcs=0)


@dataclass(frozen=True)
class Sample:
    """Every frame and array is in the order of `people`, which is indexed by participant ID."""

    people: pd.DataFrame  # the study's columns, and the outcome's
    scores: Mapping[str, pd.DataFrame]  # each one's raw, z, value (in `unit`), percentile and group
    covariates: pd.DataFrame
    families: Indices
    unit: str
    exclusions: tuple[Exclusion, ...]
    remarks: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.people)

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*self.remarks, *self.exclusions)

    @property
    def adjusted_for(self) -> str:
        return describe_terms(self.covariates.columns)

    @cached_property
    def cases(self) -> Flags:
        return np.asarray(self.people["value"] == 1)

    @property
    def values(self) -> Floats:
        return np.asarray(self.people["value"], dtype=float)

    @cached_property
    def cohorts(self) -> Indices:
        return np.asarray(pd.factorize(self.people["cohort"], use_na_sentinel=False)[0])

    @cached_property
    def follow_up(self) -> FollowUp:
        entry, exit, died = (self.people[name].to_numpy() for name in ("entry", "exit", "died"))
        return FollowUp(entry, exit, self.cases, died, self.families)

    def score(self, name: str, scale: str = "value") -> Floats:
        return np.asarray(self.scores[name][scale], dtype=float)

    def thirds(self, name: str) -> Indices:
        return np.asarray(self.scores[name]["group"], dtype=np.intp)

    def columns(self, *last: Floats) -> Floats:
        """The covariates, then the columns under test: one that adds nothing is the one to be dropped."""
        return np.vstack([self.covariates.to_numpy(float).T, *last]).T

    def without(self, *rules: Rule) -> "Sample":
        """For what only the analysis itself can tell, such as who left before its curves start."""
        keep, exclusions = _remaining(len(self), rules)
        if not exclusions:
            return self
        return replace(
            self,
            people=self.people[keep],
            scores={name: values[keep] for name, values in self.scores.items()},
            covariates=self.covariates[keep],
            families=self.families[keep],
            exclusions=(*self.exclusions, *exclusions),
        )

    def remarking(self, *remarks: str) -> "Sample":
        return replace(self, remarks=(*self.remarks, *remarks))


def select_sample(
    study: Study,
    selection: Selection,
    scores: Sequence[str] = (),
    outcome: Outcome | None = None,
    covariates: Covariates = UNADJUSTED,
    *,
    rules: Sequence[Rule] = (),
    sets: Sequence[str] | None = None,
    asked_as: Protocol | None = None,
) -> Sample:
    """Those of the selection who may judge all the scores, and have the outcome and the covariates.

    `rules`, over all of the study's people, are the analysis's own. To show how much a score flatters its
    builders, `sets` names the parts of its split to take, and `asked_as` one protocol's form of the outcome.
    """
    everyone, protocol = people_by_id(study), protocol_named(selection.protocol)
    observed = observe(study, outcome, asked_as or protocol) if outcome else None
    if observed:
        everyone = pd.DataFrame({**everyone, **observed.columns}, copy=False)
    visit_rows = observed.visit_rows if observed else None
    filters = choice_rules(study, selection, visit_rows)
    limits = score_rules(study, selection, scores, sets)
    own = sorted(rules, key=lambda rule: not rule.is_filter)
    split = sum(rule.is_filter for rule in own)
    ordered = [*filters, *own[:split], *limits, *own[split:], *(observed.rules if observed else ())]
    keep, exclusions = _remaining(len(everyone), ordered)

    people = everyone[keep]
    family, family_remarks = _families(study, people)
    if covariates is not UNADJUSTED:
        own_column = [outcome.column] if outcome and outcome.column else []
        covariates = as_selected(study, selection, covariates.without(*own_column))
    columns = with_covariates(study, everyone, covariates, visit_rows)
    lacking, columns = covariates.lacking(columns), columns[keep]
    sample = Sample(
        people=people,
        scores={name: score_values(study, selection, name)[keep] for name in scores},
        covariates=covariates.matrix(columns),
        families=family,
        unit="SD" if protocol.unit_is_sd else "tenth of the score's range",
        exclusions=tuple(exclusions),
        remarks=(
            *_score_remarks(study, selection, models_named(study, selection, scores)),
            *([f"Not adjusted for {listed(lacking, 'or')}, which the study lacks."] if lacking else []),
            *family_remarks,
            *_split_remarks(study, selection, visit_rows, keep, family),
        ),
    )
    added = covariate_names(study, selection.covariates) if covariates is not UNADJUSTED else ()
    return _with_whole_covariates(sample, covariates, columns, added, outcome)


def chosen_people(study: Study, selection: Selection) -> tuple[Flags, list[Exclusion]]:
    """Who is within the user's subset and filters, whatever else they have. It may be nobody."""
    return apply_rules(np.ones(len(people_by_id(study)), dtype=bool), choice_rules(study, selection))


def _with_whole_covariates(
    sample: Sample,
    covariates: Covariates,
    columns: pd.DataFrame,
    added: Sequence[str],
    outcome: Outcome | None,
) -> Sample:
    size, gaps = len(sample), sample.covariates.isna()
    reason = f"with no value for {describe_terms(gaps.columns[gaps.any()], 'or')}"
    sample = sample.without(Rule(reason, gaps.any(axis=1)))
    sample = sample.without(*alone_in_a_level(columns.loc[sample.people.index], added) if added else ())
    if len(sample) < size:
        columns = columns.loc[sample.people.index]
        sample = replace(sample, covariates=covariates.matrix(columns))
    if outcome and "value" in sample.people:
        require_open_outcome(columns, added, sample.people["value"], outcome)
    idle = [column_words(name) for name in added if columns[name].nunique() < 2]
    return (
        sample.remarking(f"Not adjusted for {listed(idle, 'or')}, which all here share.") if idle else sample
    )


def _split_remarks(
    study: Study, selection: Selection, visit_rows: Indices | None, keep: Flags, family: Indices
) -> list[str]:
    if not selection.by or selection.group or family.max() + 1 == len(family):
        return []
    groups = pd.Series(group_codes(study, selection.by, visit_rows)[keep])
    spans = groups.groupby(family).nunique().max() > 1
    return ["Some relatives are in different groups, which pooling takes for independent."] * bool(spans)


def score_rules(
    study: Study, selection: Selection, scores: Sequence[str], sets: Sequence[str] | None = None
) -> list[Rule]:
    """Who has no value of one of these scores, or may not judge it."""
    lacking = [score_values(study, selection, name)["raw"].isna().to_numpy() for name in scores]
    rules = [Rule("who lack a score", np.any(lacking, axis=0))] if scores else []
    return rules + builder_rules(study, models_named(study, selection, scores), sets or selection.sets)


def _remaining(size: int, rules: Sequence[Rule]) -> tuple[Flags, list[Exclusion]]:
    keep, exclusions = apply_rules(np.ones(size, dtype=bool), rules)
    if not keep.any():
        last = exclusions[-1]
        raise NotEstimable(
            f"Nobody is left in this selection{'' if last.is_filter else f' but people {last.reason}'}."
        )
    return keep, exclusions


@lru_cache(maxsize=2)
def _kin(study: Study) -> pd.DataFrame:
    return study.table("kin")


def _families(study: Study, people: pd.DataFrame) -> tuple[Indices, list[str]]:
    """A family that is a small part of the cohort can be most of a sample, and is then cut again."""
    codes, largest = pd.factorize(people["family"])[0], largest_family(len(people))
    if np.bincount(codes).max() <= largest:
        return codes, []
    cut = pd.Series(families(people.index, _kin(study), largest), people.index)
    pairs = about(parted_pairs(cut, _kin(study)))
    return pd.factorize(cut)[0], [
        f"Large families were cut to a tenth of these people, parting {pairs} related pairs."
    ]


def _score_remarks(study: Study, selection: Selection, models: Sequence[Model]) -> list[str]:
    remarks = []
    if any(model.has_builders for model in models):
        flattered = "Judged in the people the score was built on, which flatters it."
        remarks.append(flattered if selection.in_discovery else "Judged in test people only.")
    for model in models:
        run, form = model.run, form_of(model, selection)
        if form.threshold != run.chosen_threshold:
            remarks.append(
                f"Exploratory: p ≤ {format_threshold(form.threshold or 0)} is not the chosen threshold."
            )
        if form.with_apoe and not selection.uses_apoe:
            remarks.append(f"{score_label(model.name)} has one form only, which may include the APOE region.")
        if run.protocol not in (None, selection.protocol):
            remarks.append(f"The run '{run.name}' was made under the {run.protocol} protocol.")
        if run.details.get("families_kept") is False:
            remarks.append(f"The run '{run.name}' did not keep families together.")
        remarks += change_notes(study, run)
    return list(dict.fromkeys(remarks))
