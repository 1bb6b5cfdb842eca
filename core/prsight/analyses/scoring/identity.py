"""Finding one study's people in another, whatever they are called there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.analyses.scoring.match import locate
from prsight.genetics.calls import spans
from prsight.study.genotypes import read_dosages
from prsight.study.store import Study

_CANDIDATES = 20_000
_COMPARED = 400
_FEWEST_COMPARED = 30
# Of the squared distance between strangers. Siblings are at a half, and genotyping errors near none.
_LARGEST_DISTANCE = 0.15
_CELLS_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class _Calls:
    """Two sets of people at the same variants, each indexed by participant ID."""

    source: pd.DataFrame
    target: pd.DataFrame
    limit: float


def same_people(source: Study, ids: pd.Series, target: Study) -> pd.DataFrame:
    """Pairs of `source_id` and `target_id`.

    Genotypes decide wherever both have them, since many cohorts number their people alike. Otherwise
    participant IDs and sample IDs do.
    """
    ours, theirs = _samples(source), _samples(target)
    ours = ours[ours.index.isin(ids)]
    by_id = pd.Index(ids[ids.isin(target.participants["participant_id"])])
    calls = _shared_calls(source, ours, target, theirs) if len(ours) and len(theirs) else None
    if calls is None:
        by_sample = ours.reset_index(names="source_id").merge(
            theirs.reset_index(names="target_id"), on="sample_id"
        )
        return pd.concat([_pairs(by_id, by_id), by_sample[["source_id", "target_id"]]]).drop_duplicates()
    both = by_id.intersection(ours.index).intersection(theirs.index)
    distance = ((calls.source.loc[both] - calls.target.loc[both]) ** 2).sum(axis=1)
    same = by_id.difference(both[distance >= calls.limit])
    lost, others = (side[~side.index.isin(same)] for side in (calls.source, calls.target))
    rows = _close_rows(lost.to_numpy(), others.to_numpy(), calls.limit)
    return pd.concat([_pairs(same, same), _pairs(lost.index[rows[:, 0]], others.index[rows[:, 1]])])


def _pairs(source: pd.Index, target: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"source_id": source, "target_id": target}, dtype=object)


def _samples(study: Study) -> pd.DataFrame:
    if not study.has("genotypes"):
        return pd.DataFrame(columns=["sample_id", "sample_index"])
    joined = (
        "SELECT participant_id, sample_id, sample_index FROM participants JOIN samples USING (sample_index)"
    )
    return study.query(joined).set_index("participant_id")


def _shared_calls(source: Study, ours: pd.DataFrame, target: Study, theirs: pd.DataFrame) -> _Calls | None:
    # An array's variants are mostly among an imputed set's, and not the other way round.
    source_is_sparser = source.facts["genotypes"]["n_variants"] <= target.facts["genotypes"]["n_variants"]
    sides = [(source, ours), (target, theirs)]
    (sparse, in_sparse), (dense, in_dense) = sides if source_is_sparser else sides[::-1]
    variants = sparse.query(
        f"""SELECT * FROM variants WHERE qc = 'pass' AND alt_frequency BETWEEN 0.1 AND 0.9
        ORDER BY hash(chrom, pos) LIMIT {_CANDIDATES}"""
    )
    found = locate(dense, variants, sparse.build).sort_index().head(_COMPARED)
    if len(found) < _FEWEST_COMPARED:
        return None
    variants = variants.loc[found.index]
    one = read_dosages(sparse, variants["variant_index"], in_sparse["sample_index"])
    other = read_dosages(dense, found["variant_index"], in_dense["sample_index"])
    other = np.where(found["same_alt"], other, 2 - other)
    frames = [pd.DataFrame(one, in_sparse.index), pd.DataFrame(other, in_dense.index)]
    first, second = frames if source_is_sparser else frames[::-1]
    between_strangers = 4 * (variants["alt_frequency"] * (1 - variants["alt_frequency"])).sum()
    return _Calls(first, second, _LARGEST_DISTANCE * between_strangers)


def _close_rows(one: NDArray[np.float32], other: NDArray[np.float32], limit: float) -> NDArray[np.intp]:
    squares, close = (other**2).sum(axis=1), [np.empty((0, 2), np.intp)]
    for span in spans(len(one), max(_CELLS_AT_ONCE // max(len(other), 1), 1)):
        part = one[span.start : span.stop]
        distance = (part**2).sum(axis=1)[:, None] + squares - 2 * part @ other.T
        close.append(np.argwhere(distance < limit) + np.array([span.start, 0]))
    return np.concatenate(close)
