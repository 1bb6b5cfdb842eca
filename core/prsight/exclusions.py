"""Who is left out of an analysis, and why: as data, so that no view has to read it from a sentence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.labels import about


@dataclass(frozen=True)
class Rule:
    """`reason` follows a count, as in "12 with no follow-up". `is_filter` marks the user's own choice."""

    reason: str
    leaves_out: NDArray[np.bool_]
    is_filter: bool = False


@dataclass(frozen=True)
class Exclusion:
    reason: str
    count: int
    is_filter: bool = False


Note = str | Exclusion


def apply_rules(keep: NDArray[np.bool_], rules: Iterable[Rule]) -> tuple[NDArray[np.bool_], list[Exclusion]]:
    """Who remains of `keep`. Everyone else counts under the first rule that applies to them."""
    exclusions = []
    for rule in rules:
        leaves_out = np.asarray(rule.leaves_out, dtype=bool)
        if count := int((keep & leaves_out).sum()):
            exclusions.append(Exclusion(rule.reason, count, rule.is_filter))
            keep = keep & ~leaves_out
    return keep, exclusions


def sentences(notes: Sequence[Note], count: Callable[[int], str] = about) -> list[str]:
    """The notes, then one sentence on all who were left out other than by the user's own choice."""
    left_out = [
        f"{count(note.count)} {note.reason}"
        for note in notes
        if isinstance(note, Exclusion) and not note.is_filter
    ]
    said = list(dict.fromkeys(note for note in notes if isinstance(note, str)))
    return [*said, f"Left out: {'; '.join(left_out)}."] if left_out else said


def with_notes(table: pd.DataFrame, notes: Sequence[Note]) -> pd.DataFrame:
    """A copy whose `attrs` hold the `notes` as sentences, and the `exclusions` as (reason, count)."""
    table = table.copy()
    table.attrs["notes"] = tuple(sentences(notes))
    table.attrs["exclusions"] = tuple(
        (note.reason, note.count) for note in notes if isinstance(note, Exclusion)
    )
    return table
