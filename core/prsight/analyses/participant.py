"""One person against the cohort. Nothing here is stored, so no ID or personal result is left in the cache."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.builders import in_gwas_of, roles_in
from prsight.analyses.ratios import usable_scores
from prsight.analyses.score_values import score_values
from prsight.analyses.selection import Selection, has_apoe, models_named, people_by_id, selected_score
from prsight.analyses.trajectories.groups import GroupTrajectories, group_trajectories
from prsight.analyses.trajectories.repeated import observations
from prsight.errors import InputError
from prsight.study.runs import change_notes
from prsight.study.scores import score_names
from prsight.study.store import Study

MATCHES_OFFERED = 100
NO_SCORE = "No score for this person"


@dataclass(frozen=True)
class Profile:
    """`scores` has score, percentile, group, role and problem; `problem` says why there is no percentile."""

    person: pd.Series  # their row of `participants`
    apoe_share: float  # of the cohort, with the same genotype
    scores: pd.DataFrame
    notes: tuple[str, ...]


@dataclass(frozen=True)
class OwnCourse:
    """`group` is None where the person cannot be ranked; they are then drawn over the whole cohort."""

    age: np.ndarray
    value: np.ndarray  # on the modelled scale
    group: int | None
    cohort: GroupTrajectories

    def expected(self, years: np.ndarray) -> np.ndarray:
        """The group's mean, that many years after this person's first value and from the same age."""
        fit = self.cohort.fit
        score = fit.mean_score if self.group is None else self.cohort.groups.at[self.group, "mean_score"]
        return fit.mean_course(years, score, float(self.age[0]))[0]


def find_people(study: Study, text: str = "") -> tuple[list[str], int]:
    """The first IDs that contain `text` in any letter case, an exact one first, and how many do in all."""
    found = study.query(
        """SELECT participant_id, count(*) OVER () AS matches FROM participants
        WHERE contains(lower(participant_id), lower($text))
        ORDER BY participant_id <> $text, lower(participant_id) <> lower($text), participant_id
        LIMIT $most""",
        {"text": text.strip(), "most": MATCHES_OFFERED},
    )
    return found["participant_id"].tolist(), int(found["matches"].iloc[0]) if len(found) else 0


def person_row(study: Study, participant_id: str) -> pd.Series:
    rows = study.query("SELECT * FROM participants WHERE participant_id = ?", [participant_id])
    if rows.empty:
        raise InputError("The study has nobody with that ID.")
    return rows.iloc[0]


def profile(study: Study, selection: Selection, participant_id: str) -> Profile:
    person = person_row(study, participant_id)
    names = selection.named_scores if selection.beside else tuple(score_names(study, selection.protocol))
    if not names and not has_apoe(study):
        selected_score(study, selection)  # raises the reason that there are no scores
    usable, problems = usable_scores(study, selection, names)
    rows = [
        {"score": name, **_standing(study, selection, name, person)}
        if name in usable
        else {"score": name, "role": "", "problem": problems[name]}
        for name in names
    ]
    apoe = person["apoe"] if isinstance(person["apoe"], str) else None
    share = study.query("SELECT avg((apoe = ?)::INTEGER) FROM participants", [apoe]).iloc[0, 0]
    scores = pd.DataFrame(rows, columns=["score", "percentile", "group", "role", "problem"])
    notes = (
        note for model in models_named(study, selection, usable) for note in change_notes(study, model.run)
    )
    return Profile(person, float(share), scores, tuple(notes))


def role_in(study: Study, selection: Selection, name: str, participant_id: str) -> str:
    """Their part in building the score: "training", "validation", "relative" or none (empty)."""
    row = people_by_id(study).index.get_loc(participant_id)
    for model in models_named(study, selection, [name]):
        role = (
            roles_in(study, model.run).iloc[row] if model.has_builders else {"split": "test", "fitted": False}
        )
        if role["fitted"] or in_gwas_of(study, model.run.gwas_sources)[row]:
            return "training"
        # Families are kept together, so the training split also holds people whom no fit used.
        return {"validation": "validation", "test": ""}.get(str(role["split"]), "relative")
    return ""


def own_course(study: Study, selection: Selection, participant_id: str, measure: str) -> OwnCourse:
    """The person's values, and the fitted course of their third of the selected score."""
    person = person_row(study, participant_id)
    name = selected_score(study, selection)
    # Their group is a third of everyone, whether or not they are in the subset being browsed.
    everyone = replace(selection, score=name, subset="all", with_apoe=selection.uses_apoe)
    cohort = group_trajectories(study, everyone, measure)
    seen = observations(study, measure, keep_units=not cohort.scale.zero_to_one)
    own = seen.person == people_by_id(study).index.get_loc(participant_id)
    group = _standing(study, everyone, name, person).get("group")
    return OwnCourse(seen.age[own], seen.value[own], group if group in cohort.groups.index else None, cohort)


def _standing(study: Study, selection: Selection, name: str, person: pd.Series) -> dict[str, Any]:
    values = score_values(study, selection, name)
    own = values.loc[person["participant_id"]]
    role = role_in(study, selection, name, person["participant_id"])
    if np.isnan(own["raw"]):
        return {"role": role, "problem": NO_SCORE}
    if not person["main_ancestry"]:
        return {"role": role, "problem": "Outside the reference ancestry"}
    if not values["z"].any():
        return {"role": role, "problem": "The same for everyone"}
    return {"percentile": own["percentile"], "group": int(own["group"]), "role": role, "problem": ""}
