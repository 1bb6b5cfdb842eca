"""Taking withdrawn people out of the imported tables and genotypes, now and at every later import."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from prsight.errors import StudyError
from prsight.genetics.calls import GenotypeBlock, block_rows, pack, row_bytes, spans
from prsight.importing.identifiers import match_ids, without_family
from prsight.progress import Progress
from prsight.readers.adni import roster_id
from prsight.study.draft import Draft
from prsight.study.files import digest_of
from prsight.study.genotype_file import write_genotypes
from prsight.study.genotypes import read_block
from prsight.study.store import SHEET_PREFIX, Study
from prsight.study.withdrawn import pseudonyms, salt_of, withdrawn_people

# The imported tables that name people. All others follow from these, and are made anew.
_ID_COLUMNS = {
    "visits": ["participant_id"],
    "reported": ["participant_id"],
    "unmatched_rows": ["id"],
    "supplied": ["id"],
    "listed_members": ["id"],
    "samples": ["sample_id"],
    "relatives": ["id1", "id2"],
    "listed_relatives": ["id1", "id2"],
}


def id_forms(study: Study, typed: Sequence[str]) -> dict[str, set[str]]:
    """For each typed ID, all the IDs under which the study has that person; none for a stranger."""
    people, is_adni = list(study.participants["participant_id"]), _is_adni(study)
    forms, owner = {person: {person} for person in people}, dict(zip(people, people, strict=True))
    for table, columns in _id_columns(study).items():
        rows = pd.read_parquet(study.file(table))
        for _, source in rows.groupby("source") if "source" in rows and "id" in rows else [(table, rows)]:
            ids = list(pd.unique(source[columns].to_numpy().ravel()))
            families = list(source["family_id"]) if table == "samples" else None
            for name, person in zip(
                ids, match_ids(people, ids, families, adni=is_adni).participant_id, strict=True
            ):
                forms.setdefault(owner.setdefault(name, person or name), set()).add(name)
    loosely = match_ids(people, typed, adni=is_adni).participant_id
    return {
        name: forms.get(owner.get(name) or person or "", set())
        for name, person in zip(typed, loosely, strict=True)
    }


def record_withdrawal(draft: Draft, people: Sequence[set[str]]) -> None:
    salt, earlier = salt_of(draft), withdrawn_people(draft.base)
    known = {name for person in earlier for name in person}
    added = {tuple(sorted(pseudonyms(salt, forms))) for forms in people}
    draft.set_facts(withdrawn=[*earlier, *sorted(person for person in added if not known.issuperset(person))])


def readmit(draft: Draft, ids: pd.Series, is_adni: bool = False) -> None:
    """End the withdrawal of those who are among these IDs."""
    study = draft.preview()
    if people := withdrawn_people(study):
        given = set(_all_pseudonyms(study, ids, is_adni)["pseudonym"])
        draft.set_facts(withdrawn=[person for person in people if given.isdisjoint(person)] or None)


def is_withdrawn(study: Study, ids: pd.Series, is_adni: bool = False) -> np.ndarray:
    if not (barred := [name for person in withdrawn_people(study) for name in person]):
        return np.zeros(len(ids), dtype=bool)
    forms = _all_pseudonyms(study, ids, is_adni)
    return np.asarray(ids.isin(forms["id"][forms["pseudonym"].isin(barred)]))


def drop_withdrawn(draft: Draft, progress: Progress) -> None:
    study = draft.preview()
    for table, columns in _id_columns(study).items() if withdrawn_people(study) else ():
        rows = pd.read_parquet(study.file(table))
        leaves = np.any([is_withdrawn(study, rows[column]) for column in columns], axis=0)
        if leaves.any() and table == "samples":
            _drop_samples(draft, study, rows, leaves, progress)
        elif leaves.any():
            draft.put_frame(table, rows[~leaves])


def imported_ids(study: Study) -> pd.Series:
    frames = (
        pd.read_parquet(study.file(table), columns=names) for table, names in _id_columns(study).items()
    )
    return pd.Series(np.concatenate([frame.to_numpy(object).ravel() for frame in frames]))


def _is_adni(study: Study) -> bool:
    return bool(study.facts.get("phenotypes", {}).get("adni"))


def _id_columns(study: Study) -> dict[str, list[str]]:
    sheets = {
        table: ["participant_id"] for table in study.manifest["tables"] if table.startswith(SHEET_PREFIX)
    }
    return {table: columns for table, columns in _ID_COLUMNS.items() if study.has(table)} | sheets


def _all_pseudonyms(study: Study, ids: pd.Series, is_adni: bool) -> pd.DataFrame:
    """Of each ID, and of the other spellings that can only mean the same person."""
    is_adni = is_adni or _is_adni(study)

    def spellings() -> Iterator[tuple[str, str]]:
        for name in ids.dropna().unique():
            yield name, name
            if (short := without_family(name)) and name in (f"0_{short}", f"{short}_{short}"):
                yield name, short
            if is_adni:
                yield name, roster_id(name) or name

    forms = pd.DataFrame(spellings(), columns=["id", "form"])
    return forms.assign(pseudonym=pseudonyms(study.facts["salt"], forms["form"]))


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
    draft.put_frame("genotype_checksums", write_genotypes(file, blocks(), width))
    draft.put_file(
        "genotypes", file, digest_of(Path(study.manifest["tables"]["genotypes"]).stem, np.flatnonzero(leaves))
    )

    # A family may have been named after someone who left, by PRSight or in the sample file.
    kept = samples[~leaves].assign(sample_index=np.arange(len(columns)))
    kept["family"] = kept.groupby("family")["sample_id"].transform("min")
    joined = kept["family_id"].astype(str) + "_" + kept["sample_id"]
    names_nobody_else = ~joined.isin(imported_ids(study))
    kept["family_id"] = kept["family_id"].mask(
        is_withdrawn(study, kept["family_id"]) & names_nobody_else, "0"
    )
    draft.put_frame("samples", kept)
    counts = kept["qc"].value_counts()
    sample_qc = {label: int(counts.get(label, 0)) for label in facts["sample_qc"]}
    draft.set_facts(genotypes={**facts, "n_samples": len(columns), "sample_qc": sample_qc})
