"""An analysis run in each group apart, with the groups' estimates pooled and tested for a difference."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from prsight.analyses.groups import FIXED, RANDOM, groups_of
from prsight.analyses.selection import Selection
from prsight.errors import NotEstimable
from prsight.outcomes.pooling import pool
from prsight.study.store import Study

_COUNTS = ("n", "events", "visits")


def each_group(study: Study, selection: Selection) -> dict[str, Selection]:
    return {label: replace(selection, group=label) for label in groups_of(study, str(selection.by))}


def in_groups(
    study: Study,
    selection: Selection,
    analysis: Callable[[Selection], pd.DataFrame],
    keys: pd.DataFrame,
    *,
    is_ratio: bool,
) -> pd.DataFrame:
    """For each row of `keys`, such as a score: a row a `group`, then two that are `pooled`.

    The analysis's table has those keys, estimate, se and problem. A ratio's `se` is of its logarithm.
    """
    parts = []
    for label, members in each_group(study, selection).items():
        try:
            part = analysis(members)
        except NotEstimable as error:
            part = keys.assign(problem=str(error))
        parts.append(part.assign(group=label, pooled=False))
    rows = pd.concat(parts, ignore_index=True)
    if rows["problem"].all():
        raise NotEstimable(f"No group can be analysed by itself. {rows['problem'].iloc[0]}")
    table = pd.DataFrame(
        row
        for _, groups in rows.groupby(list(keys), sort=False)
        for row in _pooled(groups, list(keys), is_ratio)
    )
    first = [*keys, "group"]
    table = table[[*first, *table.columns.drop([*first, "problem"]), "problem"]]
    return table.astype({name: "Int64" for name in _COUNTS if name in table})


def _pooled(groups: pd.DataFrame, keys: list[str], is_ratio: bool) -> Iterator[dict[str, Any]]:
    known = groups[groups["problem"] == ""]
    shared = {**groups.iloc[0][keys], "pooled": True}
    if len(known) < 2:
        yield from groups.assign(p_heterogeneity=np.nan, i2=np.nan).to_dict("records")
        problem = "Pooling needs estimates in two groups."
        yield from ({**shared, "group": name, "problem": problem} for name in (FIXED, RANDOM))
        return
    estimates = known["estimate"].to_numpy(float)
    pooled = pool(np.log(estimates) if is_ratio else estimates, known["se"].to_numpy(float))
    yield from groups.assign(p_heterogeneity=pooled.p_heterogeneity, i2=pooled.i2_fixed).to_dict("records")
    shared |= {**known.filter(_COUNTS).sum(), "p_heterogeneity": pooled.p_heterogeneity, "problem": ""}
    for name, effect, i2 in (
        (FIXED, pooled.fixed, pooled.i2_fixed),
        (RANDOM, pooled.random, pooled.i2_random),
    ):
        yield {**shared, "group": name, **effect.row(is_ratio), "se": effect.se, "i2": i2}
