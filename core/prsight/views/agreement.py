"""Do the scores separate diagnoses, and do they rank the same people highly?"""

import pandas as pd

from prsight.analyses import agreement
from prsight.analyses.selection import selected_score
from prsight.counts import Counts
from prsight.errors import NotEstimable
from prsight.estimates import Estimate
from prsight.figures.agreement import STAGE_NAMES, boxes_by_diagnosis, pair_square
from prsight.labels import format_interval, score_label
from prsight.views.from_counts import correlation_limit
from prsight.views.panel import Panel, Scope, view

_INTERVAL = {"ci_low": "95% CI low", "ci_high": "95% CI high"}
_PAIR = {"first": "Score", "second": "Other score"}


@view("by-diagnosis", "Scores by diagnosis", asks=("where",))
def distributions(scope: Scope) -> Panel:
    result = agreement.by_diagnosis(scope.study, scope.selection)
    table = result.table.assign(n=result.table["n"].map(scope.counts.rounded))
    columns = {"score": "Score", "stage": "Latest diagnosis", "n": "People", "mean": "Mean", **_INTERVAL}
    columns |= {"p25": "Lower quartile", "median": "Median", "p75": "Upper quartile"}
    readable = table.assign(score=table["score"].map(score_label), stage=table["stage"].map(STAGE_NAMES))
    caption = (
        "By latest diagnosis, not adjusted for age. Each box holds the middle half of the people, with their "
        "median (solid) and mean (dashed); the whiskers reach the 10th and 90th percentiles."
    )
    readable = readable[list(columns)].rename(columns=columns)
    return Panel(
        _separation(scope, table, result.gaps), boxes_by_diagnosis(table), readable, caption, result.notes
    )


@view("correlations", "Correlations between scores", asks=("where",))
def correlations(scope: Scope) -> Panel:
    result = agreement.correlations(scope.study, scope.selection)
    table, counts = result.table.copy(), scope.counts
    for end in _INTERVAL:
        limits = zip(table["r"], table[end], strict=True)
        table[end] = [correlation_limit(counts, r, limit, result.people) for r, limit in limits]
    name = _subject(scope, table["first"])
    others = table[table["first"] == name].sort_values("r", key=abs, ascending=False)
    ends = [
        f"{score_label(row.second)} (r = {row.r:z.2f})".replace("= -", "= −") for row in others.itertuples()
    ]
    link = f"most like {ends[0]} and least like {ends[-1]}" if len(ends) > 1 else f"compared with {ends[0]}"
    who = f"{counts.text(result.people)} {scope.people}"
    answer = f"In {who}, {score_label(name)} is {link}."
    caption = (
        "Pearson's correlation: 1 means that two scores say the same, and 0 that they are unrelated. Scores "
        "that include APOE correlate through it; switch APOE off to compare the rest."
    )
    figure = pair_square(table, table["r"], "z.2f", "{row} and {column}")
    readable = _each_pair_once(table).rename(columns={**_PAIR, "r": "Correlation", **_INTERVAL})
    return Panel(answer, figure, readable, caption, result.notes)


@view("top-group", "Agreement on the top group", asks=("where",))
def top_group(scope: Scope, *, percent: int = 10) -> Panel:
    result = agreement.top_groups(scope.study, scope.selection, percent)
    table = _overlaps(scope.counts, result.table, result.people)
    known = table.dropna(subset="share")
    if known.empty:
        raise NotEstimable("Too few people in this selection are in the top groups to compare them.")
    name = _subject(scope, known["first"])
    others = known[known["first"] == name].sort_values("share", ascending=False)
    ends = [f"{row.share:.0%} on {score_label(row.second)}" for row in others.itertuples()]
    answer = (
        f"Of the {others['in_first'].iloc[0]:,.0f} {scope.people} in the "
        f"{top_label(percent).lower()} on {score_label(name)}, the share also there on another score "
        + (f"runs from {ends[-1]} to {ends[0]}." if len(ends) > 1 else f"is {ends[0]}.")
    )
    caption = (
        "Of the people in the top group on the row's score, the share who are also in it on the column's. "
        f"Unrelated scores would share about {percent}%; Cohen's kappa, in the table, corrects for that. "
        "People with equal scores stay together, so a group can be larger or smaller than its name."
    )
    figure = pair_square(table, table["share"], ".0%", "Top on {row}, and also on {column}")
    counts = {"in_first": "Top on the score", "in_second": "Top on the other", "in_both": "Top on both"}
    readable = _each_pair_once(table).drop(columns="share").astype(dict.fromkeys(counts, "Int64"))
    readable = readable.rename(columns={**_PAIR, **counts, "kappa": "Kappa"})
    blank = f"Pairs with a count under {scope.min_cell} are left blank."
    hidden = [blank] if table["in_both"].isna().any() else []
    return Panel(answer, figure, readable, caption, (*result.notes, *hidden))


def top_label(percent: int) -> str:
    return "Top third" if percent == 33 else f"Top {percent}%"


def _subject(scope: Scope, shown: pd.Series) -> str:
    """The selected score or, where that is not shown, the first that is."""
    name = selected_score(scope.study, scope.selection)
    return name if name in set(shown) else str(shown.iloc[0])


def _separation(scope: Scope, table: pd.DataFrame, gaps: dict[str, Estimate]) -> str:
    stages = table["stage"].unique()
    if len(stages) < 2:
        return (
            f"Only one diagnosis ({STAGE_NAMES[stages[0]]}) has enough people here, so there is no contrast."
        )
    if not gaps:
        return "Each cohort has its own diagnosis, so diagnoses cannot be compared within a cohort."
    gap = pd.Series({name: each.value for name, each in gaps.items()})
    name, widest = _subject(scope, gap.index.to_series()), gap.abs().idxmax()
    who = {"CN": "the unimpaired", "MCI": "people with MCI", "dementia": "people with dementia"}
    size, side = abs(gap[name]), "above" if gap[name] >= 0 else "below"
    margin = gaps[name].high - gaps[name].value
    difference = format_interval(size, size - margin, size + margin).replace(" (", " SD (")
    answer = f"On {score_label(name)}, {who[stages[-1]]} average {difference} {side} {who[stages[0]]}"
    if len(gap) == 1:
        return f"{answer}."
    if widest == name:
        return f"{answer}, the widest gap of any score here."
    return f"{answer}; the widest gap is on {score_label(widest)} ({abs(gap[widest]):.2f} SD)."


def _overlaps(counts: Counts, pairs: pd.DataFrame, people: int) -> pd.DataFrame:
    """The counts, kappa and share to show. A pair is blank where its two-by-two table has a small cell."""
    both, first, second = pairs["in_both"], pairs["in_first"], pairs["in_second"]
    small = counts.is_small(both, first - both, second - both, people - first - second + both)
    shown = pairs[["in_first", "in_second", "in_both"]].map(counts.rounded).mask(small, axis=0)
    kappa = agreement.kappas(shown, counts.rounded(people))
    return pairs.assign(**shown, kappa=kappa, share=shown["in_both"] / shown["in_first"])


def _each_pair_once(table: pd.DataFrame) -> pd.DataFrame:
    place = table["first"].unique().tolist().index
    once = table[table["first"].map(place) < table["second"].map(place)]
    return once.assign(first=once["first"].map(score_label), second=once["second"].map(score_label))
