"""Who built a score, and therefore may not judge it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from prsight.analyses.selection import people_by_id
from prsight.exclusions import Rule
from prsight.genetics.families import in_whole_family
from prsight.study.columns import person_column
from prsight.study.records import Model, Run
from prsight.study.runs import run_source
from prsight.study.store import Study

_SETS = {
    "training": "in a score's training set",
    "validation": "in a score's validation set",
    "relative": "related to someone who built a score",
    "unchecked": "who came after the study that trained a score could be consulted",
    "test": "in the test set",
}


def roles_in(study: Study, run: Run) -> pd.DataFrame:
    """Everyone's `split` and whether they were `fitted` on. Whoever came later is a test person.

    The exception is a `relative`: someone who has turned out to be in a builder's family since the run.
    """
    family = person_column("family")
    is_as_split = run.inputs.get(family, "") == study.column_digests.get(family)
    return _roles(
        study, run_source(study, run, "roles"), is_as_split and run.details.get("families_kept", True)
    )


@lru_cache(maxsize=8)
def _roles(study: Study, source: str, is_as_split: bool) -> pd.DataFrame:
    people = people_by_id(study)
    roles = study.query(f"SELECT participant_id, split, fitted FROM {source}").set_index("participant_id")
    roles = roles.reindex(people.index)
    split = roles["split"].where(roles["split"].notna(), "test")
    if not is_as_split:
        builds = split.isin(["training", "validation"])
        is_new = roles["split"].isna() & people["family"].isin(people["family"][builds])
        # Where an oversized family was cut, another cut must not bar those whom the first set apart.
        related = is_new | in_whole_family(builds, study.table("kin"), people["sample_index"].count())
        split = split.mask(related & (split == "test"), "relative")
    return pd.DataFrame({"split": split.astype("category"), "fitted": roles["fitted"].eq(True)})


def in_gwas_of(study: Study, scores: Sequence[str]) -> np.ndarray:
    """Those whom the user listed as having been in these scores' own GWAS."""
    people = people_by_id(study)
    if not (scores and study.has("gwas_members")):
        return np.zeros(len(people), dtype=bool)
    listed = study.query("SELECT participant_id FROM gwas_members WHERE score IN ?", [list(scores)])
    return np.asarray(people.index.isin(listed["participant_id"]))


def builder_rules(study: Study, models: Sequence[Model], sets: Sequence[str] = ("test",)) -> list[Rule]:
    """Leave out the members of a GWAS behind any model, and whoever is outside `sets` in any one's split."""
    sources = [source for model in models for source in model.run.gwas_sources]
    runs = {model.run.key: model.run for model in models if model.has_builders}
    splits = [roles_in(study, run)["split"] for run in runs.values()]
    return [
        Rule("who were in a score's own GWAS", in_gwas_of(study, sources)),
        *(
            Rule(reason, np.any([split == name for split in splits], axis=0))
            for name, reason in _SETS.items()
            if splits and name not in sets
        ),
    ]


def merged_roles(roles: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A row a person, in the weightiest role that any of these tables gives them."""
    rows = pd.concat(roles, join="inner", ignore_index=True).astype({"split": object})
    rows = rows.assign(fitted=rows.groupby("participant_id")["fitted"].transform("any"))
    rows = rows.sort_values("split", key=lambda split: split.map(list(_SETS).index), kind="stable")
    return rows.drop_duplicates("participant_id").sort_values("participant_id", ignore_index=True)
