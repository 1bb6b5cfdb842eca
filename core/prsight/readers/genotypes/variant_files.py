"""PLINK's .bim and .pvar, streamed through Arrow: millions of lines never become Python objects."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prsight.errors import InputError
from prsight.parallel import map_tasks
from prsight.readers import limits
from prsight.readers.genotypes.source import R2_KEYS, check_size, tidy_variants
from prsight.readers.text import reading

MAX_BYTES = 100_000_000_000

# Without a header line the columns are a .bim's, where A1 comes first and centimorgans are optional.
_BIM_COLUMNS = {5: ["CHROM", "ID", "POS", "ALT", "REF"], 6: ["CHROM", "ID", "CM", "POS", "ALT", "REF"]}
_WANTED = {"CHROM": "chrom", "POS": "pos", "ID": "variant_id", "REF": "ref", "ALT": "alt"}
_NUMBER = r"\d*\.?\d+(?:[eE][-+]?\d+)?"

Records = tuple[list[str], pa.StringArray]  # the column names, and some lines


def read_plink_variants(path: Path) -> pa.Table:
    """One row a line; `alt` lists the alleles of a multi-allelic record with commas."""
    tables, count = [], 0
    for table in map_tasks(partial(_parse, path), _records(path)):
        tables.append(table)
        count += len(table)
        check_size(path, variants=count)
    check_size(path, variants=count)
    return pa.concat_tables(tables)


def _records(path: Path) -> Iterator[Records]:
    headings: list[str] = []
    for lines in _lines(path):
        for header in lines.filter(pc.starts_with(lines, "#CHROM")).to_pylist():
            headings = header[1:].split()
        records = lines.filter(pc.and_not(pc.not_equal(lines, ""), pc.starts_with(lines, "#")))
        if len(records):
            headings = headings or _BIM_COLUMNS.get(len(records[0].as_py().split()), _BIM_COLUMNS[6])
            yield headings, records


def _lines(path: Path) -> Iterator[pa.StringArray]:
    # Whole lines are read as one column, since these files mix tabs with runs of spaces.
    options = (
        pyarrow.csv.ReadOptions(column_names=["line"], block_size=1 << 22),
        pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types={"line": pa.string()}),
    )
    with reading(path):
        allowance, unpacked = limits.unpacked_allowance(path.stat().st_size, MAX_BYTES), 0
        try:
            for batch in pyarrow.csv.open_csv(path, *options):
                unpacked += batch.nbytes
                limits.check_bytes(path.name, unpacked, allowance, unpacked=True)
                yield pc.ascii_trim_whitespace(batch["line"])
        except pa.ArrowInvalid:
            raise InputError(f"{path.name} is empty, or is not plain text as PLINK writes it.") from None


def _parse(path: Path, batch: Records) -> pa.Table:
    headings, records = batch
    if absent := [heading for heading in _WANTED if heading not in headings]:
        raise InputError(f"{path.name} has no {absent[0]} column.")
    cells = pc.ascii_split_whitespace(records)
    needed = max(map(headings.index, _WANTED)) + 1
    too_short = pc.less(pc.list_value_length(cells), needed)
    _refuse_first(path, records, too_short, f"has fewer than {needed} columns; is the file complete?")
    columns = {name: pc.list_element(cells, headings.index(heading)) for heading, name in _WANTED.items()}
    try:
        # Through floats, because R writes position 100000 as 1e+05.
        columns["pos"] = columns["pos"].cast(pa.float64()).cast(pa.int64())
    except pa.ArrowInvalid:
        not_whole = pc.invert(pc.match_substring_regex(columns["pos"], r"^-?\d{1,15}$"))
        _refuse_first(path, records, not_whole, "has a position that is not a whole number.")
    columns["imputation_r2"] = _imputation_r2(records) if "INFO" in headings else pa.nulls(len(records))
    return tidy_variants(pa.table(columns))


def _imputation_r2(records: pa.StringArray) -> pa.Array:
    found = [pc.extract_regex(records, rf"[\s;]{key}=(?P<r2>{_NUMBER})") for key in R2_KEYS]
    return pc.coalesce(*(pc.struct_field(match, "r2") for match in found)).cast(pa.float64())


def _refuse_first(path: Path, records: pa.StringArray, wrong: pa.BooleanArray, problem: str) -> None:
    if (position := pc.index(wrong, True).as_py()) >= 0:
        line = " ".join(records[position].as_py()[:80].split())
        raise InputError(f'{path.name}: the line "{line}" {problem}')
