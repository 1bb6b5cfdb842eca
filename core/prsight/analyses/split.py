"""A study's training, validation and test sets."""

from collections.abc import Sequence

import pandas as pd

from prsight.endophenotype.markers import needed_columns
from prsight.endophenotype.split import split_people
from prsight.schema import Marker
from prsight.study.store import Study, quote


def study_split(study: Study, seed: int = 0, markers: Sequence[Marker] | None = None) -> pd.DataFrame:
    """participant_id, split and complete for everyone, sorted by ID. `markers` defaults to the study's.

    Complete people are genotyped and have every marker at one visit; without markers, any visit
    will do. Their incomplete relatives are in the same set, so that they are never judged.
    """
    people = study.participants
    ids = people["participant_id"]
    usable = complete = pd.Series(True, index=people.index)
    if study.has("genotypes"):
        usable = complete = people["sample_index"].notna()
    if study.has("visits"):
        chosen = [marker for marker in markers or study.markers if marker.measure in study.measures]
        usable = usable & ids.isin(first_complete_visits(study, ())["participant_id"])
        complete = usable & ids.isin(first_complete_visits(study, chosen)["participant_id"])
    facts = people[["participant_id", "family"]].assign(
        diagnosis=people["baseline_diagnosis"], usable=usable, complete=complete
    )
    return pd.DataFrame({"participant_id": ids, "split": split_people(facts, seed), "complete": complete})


def first_complete_visits(study: Study, markers: Sequence[Marker]) -> pd.DataFrame:
    """Each person's first visit with every marker: participant_id, visit, age and measures, sorted by ID."""
    columns = [quote(name) for name in needed_columns(markers, study.measures)]
    present = " AND ".join([f"isfinite({column})" for column in columns] or ["true"])
    return study.query(
        f"""SELECT {", ".join(["participant_id", "visit", "age", *columns])} FROM visits WHERE {present}
        QUALIFY visit = min(visit) OVER (PARTITION BY participant_id) ORDER BY participant_id"""
    )
