"""Joins the parts of a study by ID. It runs after every import, so that parts can come in any order."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from prsight.errors import StudyError
from prsight.importing import participants
from prsight.importing.identifiers import Matches, match_ids, mismatch_hint, no_match, unmatched_rows
from prsight.importing.kin import cut_notes, kin_of
from prsight.importing.supplied import stage_supplied
from prsight.schema import NO_SAMPLE, NO_VISITS
from prsight.study.columns import column_digests
from prsight.study.draft import Draft
from prsight.study.store import Study
from prsight.study.withdrawn import is_pseudonym, withdrawn_people

GENOTYPES = "genotypes"
NOT_IN_STUDY = "not in the study"


def link_parts(draft: Draft) -> None:
    study = draft.preview()
    roster = _Roster(study)
    reported = _table(study, "reported", "participant_id").set_index("participant_id")
    roster.people += list(reported.index)
    samples = _linked_samples(study, roster)
    supplied = roster.translate(_table(study, "supplied", "source", "id"))
    listed = _table(study, "listed_members", "source", "id", "score")
    members = roster.translate(listed[~is_pseudonym(listed["id"])], may_join=False)
    if not roster.people:
        raise StudyError("Nobody would be left in the study. Delete its folder instead.")
    visits = pd.DataFrame()
    if study.has("visits"):
        visits = study.table("visits")
    kin, kin_notes = kin_of(study, roster.people, samples, visits, supplied)
    people = participants.build_participants(roster.people, reported, visits, samples, kin)
    draft.put_frame("kin", kin)
    draft.set_columns(
        column_digests(study.manifest["tables"], people, visits if len(visits) else None, members)
    )
    draft.put_frame("participants", people)
    draft.put_frame("disagreements", participants.disagreements(reported, samples))
    draft.put_frame("unmatched", pd.concat(roster.unmatched).astype(object))
    if study.has("listed_members"):
        draft.put_frame("gwas_members", members[["score", "participant_id"]].astype(object))
    linkage = {
        "sources": roster.accounts,
        "notes": [*participants.implausible(people), *kin_notes, *cut_notes(people, kin)],
        "apoe_compared": participants.apoe_compared(reported, samples),
    }
    draft.set_facts(linkage=linkage)
    if study.has("supplied"):
        stage_supplied(draft, supplied)


def _table(study: Study, name: str, *columns: str) -> pd.DataFrame:
    return study.table(name) if study.has(name) else pd.DataFrame(columns=columns)


class _Roster:
    """Who is in the study: those with visits or, in a study without visits, everyone in any file."""

    def __init__(self, study: Study) -> None:
        self.is_closed = study.has("visits")
        self.is_adni = bool(study.facts.get("phenotypes", {}).get("adni"))
        self.people: list[str] = []
        self.unmatched = [_table(study, "unmatched_rows", "id", "source", "reason")]
        self.accounts: list[dict[str, Any]] = []
        # A file that matched once may have lost its last match to a withdrawal.
        earlier = study.facts["linkage"]["sources"] if withdrawn_people(study) else []
        self.thinned = {source["name"] for source in earlier} - {GENOTYPES}

    def match(
        self,
        source: str,
        ids: list[str],
        families: Sequence[str | None] | None = None,
        *,
        may_join: bool = True,
    ) -> list[str | None]:
        matches = match_ids(self.people, ids, families, adni=self.is_adni)
        if self.people and not matches.count and source not in self.thinned:
            raise no_match(source, ids, self.people)
        reason = (NO_VISITS if self.is_closed else None) if may_join else NOT_IN_STUDY
        self._record(source, ids, matches, reason)
        if reason:
            return matches.participant_id
        names = pd.Series(ids)
        if families is not None:
            names = names.where(~names.duplicated(keep=False), pd.Series(families).astype(str) + "_" + names)
        found = [person or name for person, name in zip(matches.participant_id, names, strict=True)]
        self.people = list(dict.fromkeys([*self.people, *found]))
        return list(found)

    def _record(self, source: str, ids: list[str], matches: Matches, reason: str | None) -> None:
        lost = matches.unmatched if reason else []
        self.unmatched.append(unmatched_rows(source, lost, reason or ""))
        hint = mismatch_hint(sorted(set(self.people).difference(matches.participant_id)), matches.unmatched)
        notes = [*matches.notes, *([f"Of the unmatched IDs,{hint}"] if hint else [])]
        self.accounts.append({"name": source, "ids": len(ids), "unmatched": len(lost), "notes": notes})

    def translate(self, rows: pd.DataFrame, *, may_join: bool = True) -> pd.DataFrame:
        """Rows with a `source` and an `id`, now with a participant_id; those of strangers are dropped."""
        rows = rows.assign(participant_id=None)
        for source, ids in rows.groupby("source")["id"]:
            distinct = list(ids.unique())
            found = self.match(source, distinct, may_join=may_join)
            rows.loc[ids.index, "participant_id"] = ids.map(dict(zip(distinct, found, strict=True)))
        return rows.dropna(subset="participant_id")


def _linked_samples(study: Study, roster: _Roster) -> pd.DataFrame:
    if not study.has("samples"):
        return pd.DataFrame()
    samples = study.table("samples")
    samples["participant_id"] = roster.match(
        GENOTYPES, list(samples["sample_id"]), list(samples["family_id"])
    )
    samples = samples.dropna(subset="participant_id").set_index("participant_id")
    without = [person for person in roster.people if person not in samples.index]
    roster.unmatched.append(unmatched_rows("participants", without, NO_SAMPLE))
    return samples
