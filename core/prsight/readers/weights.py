"""A file of weights: a PGS Catalog scoring file, a plain table, or GWAS summary statistics."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from prsight.errors import InputError
from prsight.genetics.published import alzheimer_variants
from prsight.genetics.weights import Weights, concat_rows
from prsight.parallel import map_tasks
from prsight.readers import summary_statistics, weights_effects, weights_variants
from prsight.readers.tables import read_table
from prsight.readers.text import TextTable, read_in_parts
from prsight.readers.weights_effects import EffectColumns, refuse_complex_rows
from prsight.readers.weights_header import read_header
from prsight.readers.weights_variants import VariantColumns
from prsight.schema import THRESHOLDS

# Of summary statistics, only the rows under the largest threshold count.
MAX_WEIGHTS = 30_000_000

_HEADER_WORDS = weights_variants.HEADER_WORDS | weights_effects.HEADER_WORDS

# Files that by convention have no header, known by their first line: PLINK's --score input and PRS-CS's.
_ALLELE, _NUMBER = "[ACGTacgt]+", r"[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?"
_HEADERLESS = {
    rf"\S*[0-9]\S* {_ALLELE} {_NUMBER}": ("rsID", "effect_allele", "effect_weight"),
    rf"[0-9]+ \S+ [0-9]+ {_ALLELE} {_ALLELE} {_NUMBER}": (
        *("chr_name", "rsID", "chr_position"),
        *("effect_allele", "other_allele", "effect_weight"),
    ),
}


def read_weights(path: str | Path, study_build: str | None = None) -> Weights:
    """Where the file has positions in several builds, those in `study_build` are kept."""
    parts = _parts(Path(path).expanduser())
    first = next(parts)
    header = read_header(first.preamble)
    variants, effects = VariantColumns.of(first, header, study_build), EffectColumns.of(first, header)
    is_summary = not effects.are_final and summary_statistics.p_column(first) is not None

    frames: list[pd.DataFrame] = []
    set_aside: Counter[str] = Counter()
    read_part = partial(_summary_rows if is_summary else _rows, variants=variants, effects=effects)
    for rows, counts in map_tasks(read_part, chain([first], parts)):
        frames.append(rows)
        set_aside.update(counts)
        if sum(map(len, frames)) > MAX_WEIGHTS:
            raise InputError(f"{first.name} has more than the limit of {MAX_WEIGHTS:,} weights.")
    rows, notes = effects.finish(first.name, concat_rows(frames))
    if rows["weight"].isna().all():
        what = f"variant with p ≤ {max(THRESHOLDS):g}" if set_aside.total() else "weights"
        raise InputError(f"{first.name} has no {what}.")
    if variants.effect.lower() == "alt":
        notes.append("The file names no effect allele, so ALT was counted.")
    if header.variants not in (None, len(rows)):
        notes.append(f"The file's header promises {header.variants:,} variants, but it has {len(rows):,}.")
    is_trained = header.is_trained or bool(first.find("prsight_trained"))
    return Weights(first.name, rows, variants.build, dict(set_aside), tuple(notes), is_trained)


def bundled_weights(study_build: str | None) -> Weights:
    """The published Alzheimer score."""
    build = "GRCh37" if study_build == "GRCh37" else "GRCh38"
    table = alzheimer_variants()
    rows = pd.DataFrame(
        {
            "row": np.arange(1, len(table) + 1),
            "variant_id": table["rsid"].astype("string[pyarrow]"),
            "chrom": table["chrom"].astype("category"),
            "pos": table[f"pos_{build.lower()}"],
            "effect_allele": table["effect_allele"].astype("category"),
            "other_allele": table["other_allele"].astype("category"),
            "frequency": table["frequency"],
            "weight": table["beta"],
        }
    )
    return Weights("The bundled Alzheimer score", rows, build, {})


def _parts(path: Path) -> Iterator[TextTable]:
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        yield read_table(path, header_words=_HEADER_WORDS)
        return
    for number, part in enumerate(read_in_parts(path, header_words=_HEADER_WORDS)):
        names = _conventional_names(part)
        yield _named(part, names, starts_file=number == 0) if names else part


def _rows(
    table: TextTable, variants: VariantColumns, effects: EffectColumns
) -> tuple[pd.DataFrame, dict[str, int]]:
    rows = variants.read(table)
    refuse_complex_rows(table, rows)
    columns = chain(rows.items(), effects.read(table).items(), effects.read_model(table).items())
    return pd.DataFrame(dict(columns), copy=False), {}


def _summary_rows(
    table: TextTable, variants: VariantColumns, effects: EffectColumns
) -> tuple[pd.DataFrame, dict[str, int]]:
    neg_log10_p = summary_statistics.read_neg_log10_p(table)
    keep, set_aside = summary_statistics.rows_to_keep(table, neg_log10_p)
    # Read over all rows, whose other values show the decimal mark and any impossible ratio.
    effect = effects.read(table)
    beta = np.log(
        effect["weight"].to_numpy(),
        out=effect["weight"].to_numpy(copy=True),
        where=effect["is_ratio"].to_numpy(),
    )
    summary_statistics.rank_zero_p(table, neg_log10_p, beta)
    rows = variants.read(replace(table, cells=table.cells[keep]))
    effect = effect.assign(neg_log10_p=neg_log10_p)[keep].reset_index(drop=True)
    return pd.concat([rows, effect], axis=1), set_aside


def _conventional_names(table: TextTable) -> tuple[str, ...] | None:
    line = " ".join(table.cells.columns)
    return next((names for pattern, names in _HEADERLESS.items() if re.fullmatch(pattern, line)), None)


def _named(table: TextTable, names: tuple[str, ...], *, starts_file: bool) -> TextTable:
    """Name a headerless table's columns, and give back the row that was taken for its header."""
    cells = table.cells
    if starts_file:
        row = len(table.preamble) + 1
        top = pd.DataFrame([list(cells.columns)], index=[row], columns=cells.columns).astype(cells.dtypes)
        cells = pd.concat([top, cells])
    return replace(table, cells=cells.set_axis(names, axis=1))
