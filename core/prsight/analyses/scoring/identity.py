"""Finding one study's people in another, whatever they are called there."""

import numpy as np
import pandas as pd

from prsight.analyses.scoring.match import locate
from prsight.genetics.calls import spans
from prsight.study.genotypes import read_dosages
from prsight.study.store import Study

_CANDIDATES = 20_000
_COMPARED = 400
_FEWEST_COMPARED = 30
# Of the squared distance between strangers. Siblings are at a half, and genotyping errors near none.
_SAME_PERSON = 0.15
_CELLS_AT_ONCE = 20_000_000


def same_people(source: Study, ids: pd.Series, target: Study) -> pd.DataFrame:
    """Pairs of `source_id` and `target_id`: by participant ID or else by sample ID or genotype."""
    by_id = ids[ids.isin(target.participants["participant_id"])]
    pairs = [pd.DataFrame({"source_id": by_id, "target_id": by_id})]
    if len(by_id) < len(ids) and source.has("genotypes") and target.has("genotypes"):
        lost, others = _samples(source, "source_id"), _samples(target, "target_id")
        lost = lost[lost["source_id"].isin(ids) & ~lost["source_id"].isin(by_id)]
        others = others[~others["target_id"].isin(by_id)]
        if len(lost) and len(others):
            pairs.append(lost.merge(others, on="sample_id")[["source_id", "target_id"]])
            pairs.append(_by_genotype(source, lost, target, others))
    return pd.concat(pairs).drop_duplicates(ignore_index=True)


def _samples(study: Study, name: str) -> pd.DataFrame:
    return study.query(
        f"""SELECT participant_id AS {name}, sample_id, sample_index
        FROM participants JOIN samples USING (sample_index)"""
    )


def _by_genotype(source: Study, lost: pd.DataFrame, target: Study, others: pd.DataFrame) -> pd.DataFrame:
    sides = [(source, lost), (target, others)]
    # An array's variants are mostly among an imputed set's, and not the other way round.
    order = sorted((0, 1), key=lambda side: sides[side][0].facts["genotypes"]["n_variants"])
    (sparse, in_sparse), (dense, in_dense) = (sides[side] for side in order)
    variants = sparse.query(
        f"""SELECT * FROM variants WHERE qc = 'pass' AND alt_frequency BETWEEN 0.1 AND 0.9
        ORDER BY hash(chrom, pos) LIMIT {_CANDIDATES}"""
    )
    found = locate(dense, variants, sparse.build).sort_index().head(_COMPARED)
    if len(found) < _FEWEST_COMPARED:
        return pd.DataFrame(columns=["source_id", "target_id"])
    variants = variants.loc[found.index]
    one = read_dosages(sparse, variants["variant_index"], in_sparse["sample_index"])
    other = read_dosages(dense, found["variant_index"], in_dense["sample_index"])
    other = np.where(found["same_alt"], other, 2 - other)
    limit = _SAME_PERSON * 4 * (variants["alt_frequency"] * (1 - variants["alt_frequency"])).sum()
    squares, close = (other**2).sum(axis=1), []
    for span in spans(len(one), max(_CELLS_AT_ONCE // len(other), 1)):
        part = one[span.start : span.stop]
        distance = (part**2).sum(axis=1)[:, None] + squares - 2 * part @ other.T
        close.append(np.argwhere(distance < limit) + np.array([span.start, 0]))
    rows = np.concatenate(close)[:, order]
    return pd.DataFrame(
        {
            "source_id": lost["source_id"].to_numpy()[rows[:, 0]],
            "target_id": others["target_id"].to_numpy()[rows[:, 1]],
        }
    )
