"""The kernel of the C-index. lifelines' has no delayed entry and no per-person counts for an interval."""

import numpy as np

from prsight.kernels import kernel
from prsight.outcomes.effects import Floats, Indices


@kernel()
def count_below(
    item_time: Indices, item_rank: Indices, query_time: Indices, query_rank: Indices, ranks: int
) -> Floats:
    """For each query, the earlier items of lower rank, and half of those of equal rank.

    Items and queries are both sorted by time; an item at the query's own time is not earlier.
    """
    tree = np.zeros(ranks + 1, np.int32)  # Fenwick tree over ranks
    equal = np.zeros(ranks, np.int32)
    counts = np.zeros(len(query_time))
    item = 0
    for query in range(len(query_time)):
        while item < len(item_time) and item_time[item] < query_time[query]:
            equal[item_rank[item]] += 1
            node = item_rank[item] + 1
            while node <= ranks:
                tree[node] += 1
                node += node & -node
            item += 1
        below = 0
        node = query_rank[query]
        while node > 0:
            below += tree[node]
            node -= node & -node
        counts[query] = below + equal[query_rank[query]] / 2
    return counts
