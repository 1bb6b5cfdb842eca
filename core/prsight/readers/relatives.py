"""Who is related to whom: a kinship table from PLINK or KING, or a pedigree."""

from pathlib import Path

import pandas as pd

from prsight.errors import InputError
from prsight.readers.genotypes.sample_files import read_plink_samples, tidy_samples
from prsight.readers.text import TextTable, read_delimited
from prsight.readers.values import numbers

_FIRST_DEGREE, _SECOND_DEGREE = 0.25, 0.125
_PEDIGREE_NAMES = {
    "sample_id": ("iid", "participant_id", "sample_id", "individual_id", "id"),
    "father": ("pat", "father", "father_id", "paternal_id", "dad"),
    "mother": ("mat", "mother", "mother_id", "maternal_id", "mom"),
    "family_id": ("fid", "family_id", "family"),
}
_HEADER_WORDS = {"iid1", "id1", "kinship", "pihat", "iid", "pat", "father", "dad"}


def read_relatives(path: str | Path) -> pd.DataFrame:
    """Pairs as id1, id2 and kinship, with fid1 and fid2 where the table has family IDs."""
    path = Path(path)
    if path.suffix.lower() in (".fam", ".ped", ".psam"):
        return pedigree_pairs(read_plink_samples(path))
    table = read_delimited(path, header_words=_HEADER_WORDS)
    first, second = table.find("iid1", "id1"), table.find("iid2", "id2")
    if first and second:
        return _listed_pairs(table, first, second)
    columns = {
        name: column for name, spellings in _PEDIGREE_NAMES.items() if (column := table.find(*spellings))
    }
    if not {"sample_id", "father", "mother"} <= columns.keys():
        raise InputError(
            f"{path.name} is neither a kinship table (columns ID1, ID2 and KINSHIP or PI_HAT) nor a "
            "pedigree (a .fam file, or columns IID, father and mother)."
        )
    cells = pd.DataFrame({name: table.cells[column] for name, column in columns.items()})
    return pedigree_pairs(tidy_samples(path, cells))


def pedigree_pairs(people: pd.DataFrame) -> pd.DataFrame:
    """Each child with its parents and with the sibling before it, which is enough to link every family."""
    people = people.sort_values("sample_id")
    pairs = []
    for parent, other in (("father", "mother"), ("mother", "father")):
        children = people[people[parent].notna()]
        pairs.append(
            pd.DataFrame({"id1": children[parent], "id2": children["sample_id"], "kinship": _FIRST_DEGREE})
        )
        before = children.groupby(parent)[["sample_id", other]].shift()
        is_full = children[other].notna() & (children[other] == before[other])
        kinship = is_full.map({True: _FIRST_DEGREE, False: _SECOND_DEGREE}).astype(float)
        siblings = pd.DataFrame(
            {"id1": before["sample_id"], "id2": children["sample_id"], "kinship": kinship}
        )
        pairs.append(siblings.dropna())
    return (
        pd.concat(pairs)
        .astype({"id1": object, "id2": object})
        .drop_duplicates(["id1", "id2"], ignore_index=True)
    )


def _listed_pairs(table: TextTable, first: str, second: str) -> pd.DataFrame:
    kinship, pi_hat = table.find("kinship"), table.find("pi_hat")
    column = kinship or pi_hat
    if column is None:
        raise InputError(f"{table.name} has no KINSHIP or PI_HAT column.")
    for own in (first, second):
        if (blank := table.cells[own] == "").any():
            raise table.fault(own, blank.idxmax(), "is blank, but each row needs two IDs.")
    # PLINK writes -inf for a person without a heterozygous call.
    values = pd.Series(numbers(table, column, missing=["-inf"]), index=table.cells.index)
    if (values > 1).any():
        raise table.fault(column, (values > 1).idxmax(), "is above 1, so it is not a kinship or PI_HAT.")
    columns = {
        "id1": first,
        "id2": second,
        "fid1": table.find("fid1", "fid"),
        "fid2": table.find("fid2", "fid"),
    }
    pairs = pd.DataFrame({name: table.cells[found] for name, found in columns.items() if found}).astype(
        object
    )
    return pairs.assign(kinship=values if kinship else values / 2).reset_index(drop=True)
