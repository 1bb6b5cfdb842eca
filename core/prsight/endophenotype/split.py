"""Deal whole families into training, validation and test sets, by their IDs and a seed."""

from hashlib import blake2b

import numpy as np
import pandas as pd

SPLITS = ("training", "validation", "test")
LEAST_TEST_SHARE = 0.2
VALIDATION_EVERY = 5


def split_people(people: pd.DataFrame, seed: int) -> pd.Series:
    """Each person's set, from the columns participant_id, family, diagnosis, usable and complete.

    Usable people could be judged on a score; complete ones could also train it. A family goes
    where its complete members go. The test set is settled before any diagnosis is read, so
    nothing measured in a test person can move anyone.
    """
    ordered = people.sort_values("participant_id")
    # Named after its first member, a family draws the same lot whatever label it came with.
    ordered["family"] = ordered.groupby("family")["participant_id"].transform("first")

    discovery = _discovery_families(ordered, seed)
    is_validation = _validation_families(discovery)
    sets = pd.Series(np.where(is_validation, "validation", "training"), discovery.index, dtype=object)
    return ordered["family"].map(sets).fillna("test").reindex(people.index).rename("split")


def _validation_families(families: pd.DataFrame) -> pd.Series:
    """Every fifth family within each diagnosis, then single people moved until it is a fifth of people."""
    ordered = families.sort_values(["diagnosis", "complete", "lot"]).index
    is_fifth = np.arange(len(ordered)) % VALIDATION_EVERY == VALIDATION_EVERY // 2
    chosen = pd.Series(is_fifth, ordered).reindex(families.index)
    sizes = families["complete"]
    surplus = sizes[chosen].sum() - round(sizes.sum() / VALIDATION_EVERY)
    movable = families.index[(sizes == 1) & (chosen == (surplus > 0))]
    chosen[movable[: abs(surplus)]] = surplus < 0
    return chosen


def _discovery_families(people: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Families with a complete member, less those drawn to bring the test set up to its share."""
    families = people.groupby("family")[["usable", "complete"]].sum()
    wanted = LEAST_TEST_SHARE * families["usable"].sum()
    lacking = wanted - families.loc[families["complete"] == 0, "usable"].sum()

    candidates = families[families["complete"] > 0].copy()
    candidates["lot"] = [blake2b(f"{seed}:{name}".encode()).hexdigest() for name in candidates.index]
    candidates = candidates.sort_values("lot")
    moved_before = candidates["usable"].cumsum() - candidates["usable"]
    staying = candidates[moved_before >= lacking - 1e-9]

    diagnoses = people[people["complete"]].drop_duplicates("family").set_index("family")["diagnosis"]
    return staying.assign(diagnosis=diagnoses.reindex(staying.index).astype("string").fillna(""))
