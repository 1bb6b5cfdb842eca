"""One visit's age as two tables round it: 68.5063 in the clinic's, 68.5 in the laboratory's."""

import numpy as np
import pandas as pd

from prsight.readers.visits import Sheet

_MAX_DECIMALS = 6


def join_rounded_ages(sheets: list[Sheet]) -> None:
    """A row takes the age of an earlier table's visit, where only that visit fits the coarser precision."""
    dated = [sheet for sheet in sheets if "age" in sheet.fields and sheet.fields["age"].notna().any()]
    for position, sheet in enumerate(dated[1:], start=1):
        known = pd.concat(earlier.fields[["participant_id", "age"]] for earlier in dated[:position])
        known = known.dropna().drop_duplicates().sort_values("age")
        rows = sheet.fields[["participant_id", "age"]].dropna().sort_values("age")
        window = 0.999 * max(_step(known["age"]), _step(rows["age"]))
        before, after = (
            pd.merge_asof(
                rows,
                known.assign(found=known["age"]),
                on="age",
                by="participant_id",
                tolerance=window,
                direction=side,
            )["found"].set_axis(rows.index)
            for side in ("backward", "forward")
        )
        found = before.fillna(after).mask(before < after)
        claims = rows["age"].groupby([rows["participant_id"], found]).transform("nunique")
        sheet.fields.loc[found.index[claims == 1], "age"] = found[claims == 1]


def _step(ages: pd.Series) -> float:
    """1 for whole years, 0.1 for one decimal, and so on."""
    fits = (
        places for places in range(_MAX_DECIMALS) if np.allclose(ages, ages.round(places), rtol=0, atol=1e-9)
    )
    return 10.0 ** -next(fits, _MAX_DECIMALS)
