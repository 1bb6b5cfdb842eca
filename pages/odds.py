"""Do people with a higher score have higher odds of dementia?"""

import streamlit as st

from prsight.analyses.dementia.odds import QUANTILE_COUNTS
from prsight.ui import kit
from prsight.views import odds

QUANTILE_NAMES = {3: "Thirds", 5: "Fifths", 10: "Tenths"}

scope = kit.open_page("Odds ratios")

with st.container(horizontal=True, vertical_alignment="center"):
    section = kit.sections({"ratios": "Odds ratios", "quantiles": "By quantile"})
    if section == "ratios":
        every_score = kit.switch(
            "All scores",
            key="all",
            default=True,
            help="All rows use the same people. Alone, a published or supplied score is judged in everyone.",
        )
    else:
        quantiles = kit.choice(
            "Groups",
            QUANTILE_COUNTS,
            key="quantiles",
            default=5,
            names=QUANTILE_NAMES.__getitem__,
            buttons=True,
            label_visibility="collapsed",
        )

if section == "ratios":
    kit.show(scope, odds.ratios, every_score=every_score)
else:
    kit.show(scope, odds.by_quantile, quantiles=quantiles)
