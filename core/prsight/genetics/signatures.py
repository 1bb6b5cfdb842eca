"""Recognising weights by their numbers, whatever became of their file's name, header, order and unit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_LEADING_ROWS = 100
_FEWEST_RANKED = 10
_SAME_RANKING = 0.9
# A spreadsheet may have rounded them to four decimals.
_ROUNDING = 6e-5


def signature(rows: pd.DataFrame, form: pd.Series | int = 0) -> pd.DataFrame:
    """variant_id, pos, form, is_p and size, of rows with a `weight` or, from a scan, a `neg_log10_p`."""
    table = rows[["variant_id", "pos"]].assign(form=form, is_p=_is_scan(rows), size=_sizes(rows))
    return table[table["size"] > 0].astype({"variant_id": object, "pos": np.int64})


def training_signature(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Of all that a training run can put in a file: each form's weights, and each component's scan."""
    named = tables["named_variants"]
    snps = tables["fitted_weights"].merge(named).rename(columns={"alt_weight": "weight"})
    typed = tables["apoe_weights"].assign(variant_id="", pos=0)
    weights = pd.concat([snps, typed], ignore_index=True) if len(typed) else snps
    points = tables["points"].merge(named)
    forms = weights.groupby(["score", "threshold", "with_apoe"]).ngroup()
    return pd.concat([signature(weights, forms), signature(points, points.groupby("component").ngroup())])


def leading_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """The signature of a file's largest weights or smallest p-values, which are enough to know it by."""
    return signature(rows.loc[_sizes(rows).nlargest(_LEADING_ROWS).index])


def is_among(leading: pd.DataFrame, known: pd.DataFrame) -> bool:
    """Whether most of those rows are in a signature: with the same sizes or, in one form, ranking."""
    leading, found = leading.drop(columns="form").reset_index(names="row"), []
    for key, unknown in (("pos", 0), ("variant_id", "")):
        # Rows for an APOE allele have neither, and meet on their blanks.
        usable = leading[(leading[key] != unknown) | (leading["pos"].eq(0) & leading["variant_id"].eq(""))]
        found.append(usable.merge(known, on=[key, "is_p"])[["row", "form", "size_x", "size_y"]])
    pairs, most = pd.concat(found).drop_duplicates(), len(leading) / 2
    if pairs["row"][np.isclose(pairs["size_x"], pairs["size_y"], rtol=1e-3, atol=_ROUNDING)].nunique() > most:
        return True
    return any(
        len(rows) >= _FEWEST_RANKED and rows["row"].nunique() > most and _is_ranked_alike(rows)
        for _, rows in pairs.groupby("form")
    )


def _is_ranked_alike(pairs: pd.DataFrame) -> bool:
    """Rounding makes ties, which say nothing against it."""
    ordered = pairs.sort_values(["size_x", "size_y"])
    ranks = ordered["size_y"].rank().to_numpy()
    is_graded = ordered["size_x"].nunique() > 2 and np.ptp(ranks) > 0
    return bool(is_graded and np.corrcoef(np.arange(len(ranks)), ranks)[0, 1] >= _SAME_RANKING)


def _is_scan(rows: pd.DataFrame) -> bool:
    return "neg_log10_p" in rows


def _sizes(rows: pd.DataFrame) -> pd.Series:
    return rows["neg_log10_p" if _is_scan(rows) else "weight"].abs().astype(float)
