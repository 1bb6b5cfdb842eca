"""Do people with a higher score have higher odds of the outcome, or more of a measure?"""

from typing import Any

import streamlit as st

from prsight.analyses.quantiles import QUANTILE_COUNTS
from prsight.ui import kit
from prsight.views import linear, odds

# A title, the view of a yes or no, and that of a measure.
SECTIONS = {
    "ratios": ("Each score", odds.ratios, linear.differences),
    "quantiles": ("By quantile", odds.by_quantile, linear.by_quantile),
}
QUANTILE_NAMES = {3: "Thirds", 5: "Fifths", 10: "Tenths"}

scope = kit.open_page("Odds ratios")

options: dict[str, Any] = {}
with (row := st.container(horizontal=True, vertical_alignment="center")):
    section = kit.sections({name: title for name, (title, *_) in SECTIONS.items()})
_, of_cases, of_measure = SECTIONS[section]
scope = kit.ask(scope, of_cases.asks)
with row:
    if section == "quantiles":
        options["quantiles"] = kit.choice(
            "Groups",
            QUANTILE_COUNTS,
            key="quantiles",
            default=5,
            names=QUANTILE_NAMES.__getitem__,
            buttons=True,
            label_visibility="collapsed",
        )
    elif not scope.selection.by:
        options["every_score"] = kit.switch(
            "All scores",
            key="all",
            default=True,
            help="All rows use the same people. Alone, a published or supplied score is judged in everyone.",
        )

with kit.explained(scope):
    kit.show(scope, of_measure if scope.outcome.kind == "continuous" else of_cases, **options)
