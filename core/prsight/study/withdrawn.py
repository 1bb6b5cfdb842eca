"""Knowing an ID again without keeping it: by a digest, salted so that it means nothing outside the study."""

import hashlib
import secrets
from collections.abc import Iterable

import pandas as pd

from prsight.study.draft import Draft
from prsight.study.store import Study

# No ID that was read from a file starts with a tab.
_MARK = "\t#"


def salt_of(draft: Draft) -> str:
    salt = draft.preview().facts.get("salt") or secrets.token_hex(16)
    draft.set_facts(salt=salt)
    return str(salt)


def pseudonyms(salt: str, ids: Iterable[str]) -> list[str]:
    key = bytes.fromhex(salt)
    return [_MARK + hashlib.blake2b(name.encode(), key=key, digest_size=16).hexdigest() for name in ids]


def is_pseudonym(ids: pd.Series) -> pd.Series:
    return ids.astype("string").str.startswith(_MARK).astype(bool)


def withdrawn_people(study: Study) -> list[list[str]]:
    """For each withdrawn person, the pseudonyms of all the IDs that they had."""
    return list(study.facts.get("withdrawn", []))
