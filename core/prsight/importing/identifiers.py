"""Which participant an ID in another file means. IDs are text: `02003` is not `2003`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from prsight.errors import InputError
from prsight.readers.adni import roster_id

EXACT = "exact"
FID_IID = "FID_IID"
ROSTER_ID = "ADNI roster ID"
_NO_FAMILY = (None, "", "0")


@dataclass(frozen=True)
class Matches:
    participant_id: list[str | None]  # for each ID asked about
    by_rule: dict[str, int]
    unmatched: list[str]

    @property
    def notes(self) -> list[str]:
        return [f"{count:,} IDs matched as {rule}." for rule, count in self.by_rule.items() if rule != EXACT]

    @property
    def count(self) -> int:
        return sum(self.by_rule.values())


def match_ids(
    participants: Iterable[str],
    ids: Sequence[str],
    families: Sequence[str | None] | None = None,
    *,
    adni: bool = False,
) -> Matches:
    """Exact matches first. A looser rule then counts only where it pairs one with one."""
    family_of = families if families is not None else [None] * len(ids)
    free = set(participants)
    found: list[str | None] = [None] * len(ids)
    by_rule: Counter[str] = Counter()
    for rule, spell in _rules(free, adni):
        waiting = [position for position, person in enumerate(found) if person is None]
        if not waiting or not free:
            break
        proposed = {position: spell(ids[position], family_of[position]) for position in waiting}
        claims = Counter(proposed.values())
        for position, person in proposed.items():
            if person in free and claims[person] == 1:
                found[position] = person
                by_rule[rule] += 1
        free.difference_update(found)
    unmatched = [name for name, person in zip(ids, found, strict=True) if person is None]
    return Matches(found, dict(by_rule), unmatched)


def _rules(free: set[str], adni: bool) -> Iterator[tuple[str, Callable[[str, str | None], str | None]]]:
    yield EXACT, lambda name, family: name
    if adni:
        yield ROSTER_ID, lambda name, family: roster_id(name)
    yield FID_IID, lambda name, family: f"{family}_{name}" if family else None
    yield FID_IID, lambda name, family: without_family(name)
    claims = Counter(without_family(person) for person in free)
    prefixed = {without_family(person): person for person in free if claims[without_family(person)] == 1}

    def with_prefix(name: str, family: str | None) -> str | None:
        # Individual 12 of family B is not participant A_12.
        person = prefixed.get(name)
        return person if family in (*_NO_FAMILY, name) or person in (f"0_{name}", f"{name}_{name}") else None

    yield FID_IID, with_prefix


def spellings(name: str, family: str | None, *, adni: bool) -> set[str]:
    """The participant IDs that the rules could match this one with, as far as it alone tells."""
    others = (roster_id(name) if adni else None, family and f"{family}_{name}", without_family(name))
    return {name, f"0_{name}", f"{name}_{name}", *filter(None, others)}


def without_family(name: str) -> str | None:
    """The IID of `0_HG00096`, `7_7` or `a_1_a_1`."""
    half = len(name) // 2
    if name[half : half + 1] == "_" and name[:half] == name[half + 1 :]:
        return name[:half]
    return name.partition("_")[2] or None


def no_match(source: str, ids: Sequence[str], people: Sequence[str]) -> InputError:
    return InputError(
        f"No ID in {source} matches a participant. Its IDs look like {', '.join(ids[:3])}; "
        f"the participants' like {', '.join(people[:3])}.{mismatch_hint(people, ids)} Make them the same."
    )


def mismatch_hint(ours: Sequence[str], theirs: Sequence[str]) -> str:
    """Why two lists of unmatched IDs might still be the same people."""
    for cause, simplify in (
        ("leading zeros, which spreadsheets drop", lambda name: name.lstrip("0")),
        ("letter case", str.casefold),
    ):
        simplified = {simplify(name): name for name in ours}
        pairs = [(simplified[simplify(name)], name) for name in theirs if simplify(name) in simplified]
        if pairs:
            return f' {len(pairs):,} differ only in {cause}, such as "{pairs[0][0]}" and "{pairs[0][1]}".'
    return ""


def unmatched_rows(source: str, ids: Iterable[str], reason: str) -> pd.DataFrame:
    return pd.DataFrame({"id": list(ids)}, dtype=object).assign(source=source, reason=reason)
