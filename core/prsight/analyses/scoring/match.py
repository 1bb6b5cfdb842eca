"""Finding a file's variants among a study's.

Positions are merged a row group at a time, which finds a million and their neighbours faster than DuckDB.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from prsight.errors import NotApplicable
from prsight.genetics.builds import HUMAN_BUILDS
from prsight.genetics.matching import Match, match_weights
from prsight.genetics.weights import Weights, alt_alleles
from prsight.parallel import map_tasks
from prsight.study.store import Study

_DETAILS = ["variant_index", "variant_id", "ref", "alt", "alt_frequency", "call_rate"]
_CATEGORIES = ["chrom", "ref", "alt"]


def match_in(study: Study, weights: Weights) -> Match:
    if not study.has("genotypes"):
        raise NotApplicable("This study has no genotypes to score. Import them first.")
    return match_weights(weights, study.build, partial(at_position, study), partial(with_id, study))


def with_id(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """Each pair of a row and a study variant with its ID; `matching.Lookup` lists the columns."""
    wanted = pa.table({"at": rows.index, "variant_id": pa.array(rows["variant_id"])})
    pairs = """SELECT "at", variant_index, chrom, pos, ref, alt, alt_frequency, call_rate,
            true AS same_id, false AS other_rsid
        FROM variants JOIN wanted USING (variant_id) ORDER BY variant_index"""
    return study.arrow(pairs, wanted=wanted).to_pandas(categories=_CATEGORIES)


def at_position(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """Each pair of a row and a study variant at its position; `matching.Lookup` lists the columns."""
    keys = _site_keys(rows["chrom"].cat.codes.to_numpy(), rows["pos"].to_numpy())
    order = np.argsort(keys, kind="stable")
    wanted = _Wanted(
        chromosomes=pa.array(rows["chrom"].cat.categories, pa.string()),
        keys=keys[order],
        order=order,
        labels=rows.index.to_numpy(),
        ids=pa.table({"id": rows["variant_id"].astype("string[pyarrow]")})["id"].combine_chunks(),
    )
    file = study.file("variants")
    groups = range(pq.read_metadata(file).num_row_groups)
    return pa.concat_tables(map_tasks(partial(_pairs_in_group, file, wanted), groups)).to_pandas(
        split_blocks=True
    )


@dataclass(frozen=True)
class _Wanted:
    chromosomes: pa.Array
    keys: NDArray[np.int64]  # sorted
    order: NDArray[np.intp]  # the row of each key
    labels: NDArray[np.int64]
    ids: pa.Array


def _site_keys(chromosome: NDArray[np.int64], pos: NDArray[np.int64]) -> NDArray[np.int64]:
    return (chromosome.astype(np.int64) << 40) + pos


def _pairs_in_group(file: Path, wanted: _Wanted, group: int) -> pa.Table:
    parquet = pq.ParquetFile(file, read_dictionary=_CATEGORIES, pre_buffer=False, memory_map=True)
    sites = parquet.read_row_group(group, ["chrom", "pos"], use_threads=False)
    chrom = sites["chrom"].combine_chunks()
    codes = pc.index_in(chrom.dictionary, wanted.chromosomes).fill_null(-1).to_numpy()
    hits, variants = _equal_keys(wanted.keys, _site_keys(codes[chrom.indices], sites["pos"].to_numpy()))
    rows = wanted.order[hits]

    details = parquet.read_row_groups([group] if len(rows) else [], _DETAILS, use_threads=False)
    found = {name: table[name].take(variants) for table in (sites, details) for name in table.column_names}
    ours, theirs = wanted.ids.take(rows), found.pop("variant_id")
    same_id = pc.equal(ours, theirs)
    both_rsids = pc.and_(pc.starts_with(ours, "rs"), pc.starts_with(theirs, "rs"))
    ids = {"same_id": same_id, "other_rsid": pc.and_not(both_rsids, same_id)}
    return pa.table({"at": wanted.labels[rows], **found, **ids})


def _equal_keys(ordered: NDArray[np.int64], keys: NDArray[np.int64]) -> tuple[NDArray[np.intp], ...]:
    """Every pair of places at which the two hold the same key."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    within = np.arange(ordered.searchsorted(keys[0]), ordered.searchsorted(keys[-1], "right"))
    first = keys.searchsorted(ordered[within])
    counts = keys.searchsorted(ordered[within], "right") - first
    run_starts = np.cumsum(counts) - counts
    return within.repeat(counts), order[np.repeat(first - run_starts, counts) + np.arange(counts.sum())]


def locate(study: Study, variants: pd.DataFrame, build: str | None) -> pd.DataFrame:
    """Those of another set's variants that the study has: variant_index and same_alt, by their own index."""
    found = pd.DataFrame({"at": [], "variant_index": [], "effect_is_alt": []})
    if len(variants):
        found = match_in(study, alt_alleles(variants, build if build in HUMAN_BUILDS else None)).applied()
    columns = {
        "variant_index": found["variant_index"].to_numpy(np.int64),
        "same_alt": found["effect_is_alt"].to_numpy(bool),
    }
    return pd.DataFrame(columns, variants.index[found["at"].to_numpy(np.intp)])
