"""Recognising weights by their numbers, whatever became of their file's name, header and order."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_LEADING_ROWS = 20
# A spreadsheet may have rounded them to four decimals.
_ROUNDING = 6e-5


def signature(*rows: pd.DataFrame) -> pd.DataFrame:
    """variant_id, pos, is_p and size, of rows with a `weight` or, from a scan, a `neg_log10_p`."""
    sized = [part[["variant_id", "pos"]].assign(is_p=_is_scan(part), size=_sizes(part)) for part in rows]
    table = pd.concat(sized, ignore_index=True).astype({"variant_id": object, "pos": np.int64})
    return table[table["size"] > 0].drop_duplicates(ignore_index=True)


def training_signature(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Of all that a training run can put in a file: its weights, and its scan's results."""
    named = tables["named_variants"]
    weights = tables["fitted_weights"].merge(named).rename(columns={"alt_weight": "weight"})
    return signature(
        weights, tables["apoe_weights"].assign(variant_id="", pos=0), tables["points"].merge(named)
    )


def leading_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """The signature of a file's largest weights or smallest p-values, which are enough to know it by."""
    return signature(rows.loc[_sizes(rows).nlargest(_LEADING_ROWS).index])


def is_among(leading: pd.DataFrame, known: pd.DataFrame) -> bool:
    """Whether most of those rows are in a signature, by position or by ID."""
    leading, found = leading.reset_index(names="row"), set()
    for key, unknown in (("pos", 0), ("variant_id", "")):
        # Rows for an APOE allele have neither, and meet on their blank IDs.
        usable = leading[(leading[key] != unknown) | (leading["pos"].eq(0) & leading["variant_id"].eq(""))]
        pairs = usable.merge(known, on=[key, "is_p"])
        found.update(pairs["row"][np.isclose(pairs["size_x"], pairs["size_y"], rtol=1e-3, atol=_ROUNDING)])
    return len(found) > len(leading) / 2


def _is_scan(rows: pd.DataFrame) -> bool:
    return "neg_log10_p" in rows


def _sizes(rows: pd.DataFrame) -> pd.Series:
    return rows["neg_log10_p" if _is_scan(rows) else "weight"].abs().astype(float)
