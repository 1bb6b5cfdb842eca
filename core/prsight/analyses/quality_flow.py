"""Who is left at each step from the imported files to an analysis, and why the others are not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prsight.analyses.groups import choice_rules
from prsight.analyses.sample import score_rules
from prsight.analyses.selection import Selection, people_by_id, selected_score
from prsight.errors import NotApplicable, NotComputed, NotEstimable
from prsight.exclusions import Rule, apply_rules
from prsight.labels import score_label
from prsight.schema import NO_SAMPLE, NO_VISITS
from prsight.study.store import Study


@dataclass(frozen=True)
class Step:
    """`count` is the step before's, less `excluded`."""

    label: str
    count: int
    excluded: dict[str, int]


def participant_flow(study: Study, selection: Selection) -> list[Step]:
    people = people_by_id(study)
    steps = _into_study(study, len(people))
    keep = np.ones(len(people), dtype=bool)
    for label, rules in _stages(study, selection, people).items():
        keep, exclusions = apply_rules(keep, rules)
        steps.append(Step(label, int(keep.sum()), {each.reason: each.count for each in exclusions}))
    return steps


def _into_study(study: Study, size: int) -> list[Step]:
    strangers = study.query(
        "SELECT min(source) AS source FROM unmatched WHERE reason = ? GROUP BY id", [NO_VISITS]
    )
    excluded = {
        f"in {source} but without visits": int(n) for source, n in strangers.groupby("source").size().items()
    }
    return [
        Step("IDs in the imported files", size + len(strangers), {}),
        Step("in the study", size, excluded),
    ]


def _stages(study: Study, selection: Selection, people: pd.DataFrame) -> dict[str, list[Rule]]:
    """The rules of `select_sample`, with the causes of a missing score told apart."""
    causes = _without_genotypes(study, people) if study.has("genotypes") else []
    try:
        name = selected_score(study, selection)
        unscored, *not_judged = score_rules(study, selection, [name])
    except (NotApplicable, NotComputed, NotEstimable):
        return {"with usable genotypes": causes} if causes else {}
    causes = [Rule(cause.reason, cause.leaves_out & unscored.leaves_out) for cause in causes]
    return {
        f"scored on {score_label(name)}": [*causes, unscored],
        "in its analyses": [*not_judged, *choice_rules(study, selection)],
    }


def _without_genotypes(study: Study, people: pd.DataFrame) -> list[Rule]:
    absent = study.query("SELECT id FROM unmatched WHERE reason = ?", [NO_SAMPLE])["id"]
    return [
        Rule("with no genotype sample", np.asarray(people.index.isin(absent))),
        Rule("whose call rate is too low", people["sample_index"].isna().to_numpy()),
    ]
