"""Who is in a genotype file: PLINK's .fam and .psam, and Oxford's .sample."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from prsight.errors import InputError
from prsight.readers import limits
from prsight.readers.genotypes.source import check_size
from prsight.readers.text import read_text

_FAM_COLUMNS = ["family_id", "sample_id", "father", "mother", "sex"]
_HEADINGS = {
    "FID": "family_id",
    "IID": "sample_id",
    "PAT": "father",
    "MAT": "mother",
    "SEX": "sex",
    "ID_1": "family_id",
    "ID_2": "sample_id",
}
_SEXES = {"1": "male", "m": "male", "male": "male", "2": "female", "f": "female", "female": "female"}
_NOBODY = ["0", "", ".", "NA", "-9"]

Line = tuple[int, list[str]]


def read_plink_samples(path: Path) -> pd.DataFrame:
    lines = _split_lines(path)
    if lines and lines[0][1][0].lstrip("#").upper() in ("FID", "IID"):
        return _frame(path, _names(lines[0][1]), lines[1:])
    return _frame(path, _FAM_COLUMNS, lines)


def read_oxford_samples(path: Path) -> pd.DataFrame:
    lines = _split_lines(path)
    if len(lines) < 2 or lines[1][1][0] != "0":
        raise InputError(f"{path.name} must begin with a line of column names and a line of column types.")
    names = _names(lines[0][1])
    if "sample_id" not in names:
        names[0] = "sample_id"
    return _frame(path, names, lines[2:])


def named_samples(path: Path, sample_ids: Sequence[str]) -> pd.DataFrame:
    """For formats that give only a name for each person."""
    return tidy_samples(path, pd.DataFrame({"sample_id": list(sample_ids)}, dtype=object))


def tidy_samples(path: Path, cells: pd.DataFrame) -> pd.DataFrame:
    """All five columns, with None for what is unknown and a different sample_id for each person."""
    check_size(path, people=len(cells))
    samples = cells.reindex(columns=_FAM_COLUMNS, fill_value="").astype(object).reset_index(drop=True)
    prefix = ""
    if samples["sample_id"].duplicated().any():
        repeated = samples.loc[samples.duplicated(["family_id", "sample_id"]), "sample_id"]
        if len(repeated):
            raise InputError(f'{path.name} lists "{repeated.iloc[0]}" twice. Give each sample its own ID.')
        # People are numbered within their family, so only the two IDs together name someone.
        prefix = samples["family_id"] + "_"
    samples["sample_id"] = prefix + samples["sample_id"]
    for parent in ("father", "mother"):
        samples[parent] = (prefix + samples[parent]).where(~samples[parent].isin(_NOBODY), None)
    samples["family_id"] = samples["family_id"].where(samples["family_id"] != "", None)
    samples["sex"] = [_SEXES.get(text.lower()) for text in samples["sex"]]
    return samples


def _split_lines(path: Path) -> list[Line]:
    lines = []
    for number, line in enumerate(read_text(path, limits.MAX_TABLE_BYTES).splitlines(), start=1):
        text = line.strip()
        is_comment = text.startswith("#") and not text.upper().startswith(("#FID", "#IID"))
        if text and not is_comment:
            # Where tabs part all the columns, an ID may hold a space.
            cells = text.split("\t") if text.count("\t") >= len(_FAM_COLUMNS) else text.split()
            lines.append((number, [cell.strip().strip('"') for cell in cells if cell]))
    return lines


def _names(headings: list[str]) -> list[str]:
    return [_HEADINGS.get(heading.lstrip("#").upper(), "") for heading in headings]


def _frame(path: Path, names: list[str], lines: list[Line]) -> pd.DataFrame:
    if "sample_id" not in names:
        raise InputError(f"{path.name} has no IID column.")
    positions = {name: position for position, name in enumerate(names) if name}
    needed = max(positions.values()) + 1
    for number, cells in lines:
        if len(cells) < needed:
            raise InputError(
                f"{path.name}, line {number}: {len(cells)} columns where at least {needed} are needed. "
                "Columns are parted by tabs or spaces; check that the file is complete."
            )
    columns = {name: [cells[position] for _, cells in lines] for name, position in positions.items()}
    return tidy_samples(path, pd.DataFrame(columns, dtype=object))
