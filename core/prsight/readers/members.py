"""A list of the people who were in a score's own GWAS."""

from pathlib import Path

import pandas as pd

from prsight.errors import InputError
from prsight.readers import columns, limits, people
from prsight.readers.tables import read_table
from prsight.readers.text import read_text


def read_members(path: Path) -> pd.DataFrame:
    """An `id` column, with `family` and `score` where given. A PLINK --keep list has no header."""
    table = read_table(path)
    roles = columns.named_roles(list(table.cells.columns), {})
    id_column = next((column for column, role in roles.items() if role == "participant_id"), None)
    if id_column is None:
        return _without_header(path)
    listed = pd.DataFrame({"id": people.person_ids(table, id_column, table.find("FID"))})
    if family_column := table.find("FID"):
        listed["family"] = table.cells[family_column].to_numpy(object)
    if score_column := table.find("score"):
        listed["score"] = table.cells[score_column].to_numpy(object)
    if listed.empty:
        raise InputError(f"{path.name} lists nobody.")
    return listed


def _without_header(path: Path) -> pd.DataFrame:
    rows = [line.split() for line in read_text(path, limits.MAX_TABLE_BYTES).splitlines() if line.strip()]
    if any(len(row) > 2 or "," in row[0] for row in rows):
        raise InputError(
            f"{path.name} needs a participant_id column, or one ID (or FID and IID) on each line."
        )
    return pd.DataFrame(
        [(row[-1], row[0] if len(row) == 2 else None) for row in rows], columns=["id", "family"]
    )
