"""Taking withdrawn people out of the imported tables and genotypes, now and at every later import."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from prsight.errors import Damaged, NotApplicable, StudyError
from prsight.genetics.calls import GenotypeBlock, block_rows, pack, row_bytes, spans
from prsight.importing.identifiers import match_ids, spellings
from prsight.progress import Progress
from prsight.readers.adni import roster_id
from prsight.study.draft import Draft
from prsight.study.files import digest_of
from prsight.study.genotype_file import write_genotypes
from prsight.study.genotypes import read_block
from prsight.study.store import SHEET_PREFIX, Study
from prsight.study.withdrawn import is_pseudonym, pseudonyms, salt_of, withdrawn_people

# The imported tables that name people. All others follow from these, and are made anew.
_ID_COLUMNS = {
    "reported": ["participant_id"],
    "samples": ["sample_id"],
    "visits": ["participant_id"],
    "unmatched_rows": ["id"],
    "supplied": ["id"],
    "listed_members": ["id"],
    "relatives": ["id1", "id2"],
    "listed_relatives": ["id1", "id2"],
}
# Here a pseudonym stays: without it, relatives would come apart, and a GWAS's member who returns be judged.
_UNDER_PSEUDONYMS = ("listed_members", "listed_relatives")


def id_forms(study: Study, typed: pd.DataFrame) -> list[set[str]]:
    """For each typed `id` and `family`, all the IDs under which the study has that person.

    Only an ID that the study holds counts, or ADNI's two forms of one: a guess could erase someone else.
    """
    people, is_adni = list(study.participants["participant_id"]), _is_adni(study)
    forms, owner = {person: {person} for person in people}, dict(zip(people, people, strict=True))
    for table, columns in _id_columns(study).items():
        rows = pd.read_parquet(study.file(table))
        for _, source in rows.groupby("source") if "source" in rows and "id" in rows else [(table, rows)]:
            ids = pd.Series(pd.unique(source[columns].to_numpy().ravel()), dtype=object)
            ids = list(ids[~is_pseudonym(ids)])
            families = list(source["family_id"]) if table == "samples" else None
            for name, person in zip(
                ids, match_ids(people, ids, families, adni=is_adni).participant_id, strict=True
            ):
                forms.setdefault(owner.setdefault(name, person or name), set()).add(name)

    def known_as(name: str, family: str | None) -> set[str]:
        candidates = pd.Series([f"{family}_{name}"] * bool(family) + [name] + [roster_id(name)] * is_adni)
        for candidate, is_gone in zip(candidates, is_barred(study, candidates), strict=True):
            if is_gone or candidate in owner:
                return {candidate} if is_gone else forms[owner[candidate]]
        return set()

    return [known_as(name, family) for name, family in zip(typed["id"], typed["family"], strict=True)]


def record_withdrawal(draft: Draft, people: Sequence[set[str]]) -> None:
    salt, earlier = salt_of(draft), withdrawn_people(draft.base)
    known = {name for person in earlier for name in person}
    with_roster_ids = (forms | {roster_id(name) for name in forms if "_S_" in name} for forms in people)
    added = {tuple(sorted(pseudonyms(salt, forms))) for forms in with_roster_ids}
    draft.set_facts(withdrawn=[*earlier, *sorted(person for person in added if not known.issuperset(person))])


def readmit(
    draft: Draft, ids: pd.Series, families: pd.Series | None = None, *, is_adni: bool = False
) -> None:
    """End the withdrawal of those who are among these IDs."""
    study = draft.preview()
    if not (people := withdrawn_people(study)):
        return
    returning = _withdrawn_as(study, ids, families, is_adni, ()).dropna().unique()
    name_of = dict(zip(pseudonyms(study.facts["salt"], returning), returning, strict=True))
    back = {each: name_of[found] for person in people for found in name_of.keys() & person for each in person}
    draft.set_facts(withdrawn=[person for person in people if person[0] not in back] or None)
    for table in filter(study.has, _UNDER_PSEUDONYMS) if back else ():
        draft.put_frame(table, study.table(table).replace(dict.fromkeys(_ID_COLUMNS[table], back)))


def readmit_imported(draft: Draft) -> None:
    study = draft.preview()
    for table in filter(study.has, ("samples", "supplied")):
        rows = study.table(table)
        readmit(draft, rows[_ID_COLUMNS[table][0]], rows.get("family_id"))


def is_withdrawn(
    study: Study,
    ids: pd.Series,
    families: pd.Series | None = None,
    *,
    is_adni: bool = False,
    others: Collection[str] = (),
) -> np.ndarray:
    """Whether an import would take each ID for someone who has withdrawn, and not for one of the `others`."""
    if not withdrawn_people(study):
        return np.zeros(len(ids), dtype=bool)
    return np.asarray(_withdrawn_as(study, ids, families, is_adni, others).notna())


def drop_withdrawn(draft: Draft, progress: Progress) -> None:
    study, staying = draft.preview(), set[str]()
    for table, columns in _id_columns(study).items() if withdrawn_people(study) else ():
        rows = pd.read_parquet(study.file(table))
        # An import has checked its own visits already, and they say who the participants are.
        leaves = {
            column: is_barred(study, rows[column])
            if table == "reported"
            else is_withdrawn(
                study, rows[column], rows.get("family_id") if table == "samples" else None, others=staying
            )
            for column in columns
        }
        anyone = np.any(list(leaves.values()), axis=0)
        if table in ("reported", "samples"):
            staying.update(rows[columns[0]][~anyone] if table == "reported" or not staying else ())
        if not anyone.any():
            continue
        if table == "samples":
            _drop_samples(draft, study, rows, anyone, progress)
        elif table in _UNDER_PSEUDONYMS:
            for column, left in leaves.items():
                known_as = _withdrawn_as(study, rows[column], None, False, staying)[left]
                rows.loc[left, column] = pseudonyms(study.facts["salt"], known_as)
            draft.put_frame(table, rows.drop_duplicates())
        else:
            draft.put_frame(table, rows[~anyone])


def _imported_ids(study: Study) -> Iterator[pd.Series]:
    for table, columns in _id_columns(study).items():
        yield from (ids for _, ids in pd.read_parquet(study.file(table), columns=columns).items())


def _is_adni(study: Study) -> bool:
    return bool(study.facts.get("phenotypes", {}).get("adni"))


def _id_columns(study: Study) -> dict[str, list[str]]:
    sheets = {
        table: ["participant_id"] for table in study.manifest["tables"] if table.startswith(SHEET_PREFIX)
    }
    return {table: columns for table, columns in _ID_COLUMNS.items() if study.has(table)} | sheets


def is_barred(study: Study, ids: pd.Series) -> np.ndarray:
    """Whether each is, to the letter, an ID of someone who has withdrawn."""
    if not (barred := {name for person in withdrawn_people(study) for name in person}):
        return np.zeros(len(ids), dtype=bool)
    names = ids.dropna().unique()
    hits = [
        name
        for name, each in zip(names, pseudonyms(study.facts["salt"], names), strict=True)
        if each in barred
    ]
    return np.asarray(ids.isin(hits))


def _withdrawn_as(
    study: Study, ids: pd.Series, families: pd.Series | None, is_adni: bool, others: Collection[str]
) -> pd.Series:
    """For each ID, the withdrawn one that it means, found among its spellings and matched as at import."""
    is_adni = is_adni or _is_adni(study)
    given = (
        pd.DataFrame({"id": ids, "family": families if families is not None else None})
        .drop_duplicates("id")
        .dropna(subset="id")
    )
    names, of_families = list(given["id"]), list(given["family"])
    candidates = pd.Series(
        list(
            {each for pair in zip(names, of_families, strict=True) for each in spellings(*pair, adni=is_adni)}
        ),
        dtype=object,
    )
    gone = set(candidates[is_barred(study, candidates)])
    present = {*others, *(_participants(study) if gone else ())}
    matched = match_ids(present | gone, names, of_families, adni=is_adni).participant_id
    meant = {
        name: next(
            (each for each in (name, roster_id(name) if is_adni else name, person) if each in gone), None
        )
        for name, person in zip(names, matched, strict=True)
    }
    return ids.map(meant)


def _participants(study: Study) -> list[str]:
    with suppress(Damaged, NotApplicable):  # This may be the import that makes or mends them.
        return list(study.table("participants")["participant_id"])
    return []


def _drop_samples(
    draft: Draft, study: Study, samples: pd.DataFrame, leaves: np.ndarray, progress: Progress
) -> None:
    facts, columns = study.facts["genotypes"], np.flatnonzero(~leaves)
    if not len(columns):
        raise StudyError("Everyone who has genotypes is withdrawn. Delete the study's folder instead.")
    width = row_bytes(len(columns), facts["packed"])

    def blocks() -> Iterator[GenotypeBlock]:
        for span in spans(facts["n_variants"], block_rows(width)):
            progress(span.start / facts["n_variants"], "Taking withdrawn people out of the genotypes")
            block = read_block(study, span)
            levels = block.levels().take(columns, axis=1)
            yield GenotypeBlock(
                block.variant_index, pack(levels) if block.packed else levels, block.packed, len(columns)
            )

    file = draft.scratch("remaining.parquet")
    checksums = write_genotypes(file, blocks(), width)
    draft.put_frame("genotype_checksums", checksums)
    draft.put_file("genotypes", file, digest_of(checksums["checksum"]))

    # A family may have been named after someone who left, by PRSight or in the sample file.
    kept = samples[~leaves].assign(sample_index=np.arange(len(columns)))
    kept["family"] = kept.groupby("family")["sample_id"].transform("min")
    joined = kept["family_id"].astype(str) + "_" + kept["sample_id"]
    names_nobody_else = ~joined.isin(pd.concat(_imported_ids(study)))
    kept["family_id"] = kept["family_id"].mask(is_barred(study, kept["family_id"]) & names_nobody_else, "0")
    draft.put_frame("samples", kept)
    counts = kept["qc"].value_counts()
    sample_qc = {label: int(counts.get(label, 0)) for label in facts["sample_qc"]}
    draft.set_facts(genotypes={**facts, "n_samples": len(columns), "sample_qc": sample_qc})
