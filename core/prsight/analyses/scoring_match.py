"""Finding a file's variants among a study's."""

from functools import partial

import pandas as pd
import pyarrow as pa

from prsight.errors import NotApplicable
from prsight.genetics.matching import Match, match_weights
from prsight.genetics.weights import Weights
from prsight.study.store import Study

_PAIRS = """
    SELECT w.at, v.variant_index, v.chrom, v.pos, v.ref, v.alt, v.alt_frequency, v.call_rate,
        v.variant_id = w.variant_id AS same_id,
        NOT same_id AND starts_with(w.variant_id, 'rs') AND starts_with(v.variant_id, 'rs') AS other_rsid
    FROM variants v JOIN wanted w ON {on}
"""
_AT_POSITION = "v.pos = w.pos AND v.chrom = w.chrom"
_WITH_ID = "v.variant_id = w.variant_id"


def match_in(study: Study, weights: Weights) -> Match:
    if not study.has("genotypes"):
        raise NotApplicable("This study has no genotypes to score. Import them first.")
    lookups = (partial(_pairs, study, on) for on in (_AT_POSITION, _WITH_ID))
    return match_weights(weights, study.build, *lookups)


def _pairs(study: Study, on: str, rows: pd.DataFrame) -> pd.DataFrame:
    wanted = pa.table(
        {
            "at": rows.index.to_numpy(),
            "variant_id": pa.array(rows["variant_id"]),
            "chrom": pa.array(rows["chrom"]).cast(pa.string()),
            "pos": rows["pos"].to_numpy(),
        }
    )
    with study.cursor() as cursor:
        cursor.register("wanted", wanted)
        pairs = cursor.execute(_PAIRS.format(on=on).replace("w.at", 'w."at"')).to_arrow_table()
    return pairs.to_pandas(strings_to_categorical=True)


def shared_positions(study: Study) -> pd.DataFrame:
    """The variants that are not alone at their position."""
    return study.query(
        """SELECT variant_index, chrom, pos, ref, alt, alt_frequency FROM variants
        SEMI JOIN (SELECT chrom, pos FROM variants GROUP BY ALL HAVING count(*) > 1) USING (chrom, pos)
        ORDER BY variant_index"""
    )
