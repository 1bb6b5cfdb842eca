"""A table in which to say which measures make up each domain."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import streamlit as st

from prsight.labels import measure_name
from prsight.schema import Marker
from prsight.study.files import digest_of


def edit_markers(markers: Sequence[Marker], measures: Sequence[str]) -> tuple[Marker, ...]:
    """Every measure has a row, and those that are given a domain are the markers."""
    chosen = {marker.measure: marker for marker in markers}
    others = [Marker(measure, "") for measure in measures if measure not in chosen]
    rows = pd.DataFrame(map(asdict, [*markers, *others]))
    edited: pd.DataFrame = st.data_editor(
        rows.assign(name=rows["measure"].map(measure_name)),
        key=f"markers-{digest_of(list(markers), list(measures))}",
        hide_index=True,
        placeholder="",
        height=min(len(rows), 12) * 35 + 38,
        column_order=("name", "domain", "lower_is_worse", "log10", "adjust_for"),
        column_config={
            "name": st.column_config.TextColumn("Measure", disabled=True),
            "domain": st.column_config.TextColumn(
                "Domain", max_chars=30, help="Leave blank to skip a measure."
            ),
            "lower_is_worse": st.column_config.CheckboxColumn("Lower is worse"),
            "log10": st.column_config.CheckboxColumn("Take log₁₀"),
            "adjust_for": st.column_config.SelectboxColumn(
                "Adjust for", options=list(measures), format_func=lambda name: measure_name(str(name))
            ),
        },
    )
    edited = edited.fillna({"domain": "", "adjust_for": ""})
    return tuple(
        Marker(
            row.measure, row.domain.strip(), bool(row.lower_is_worse), bool(row.log10), row.adjust_for or None
        )
        for row in edited.itertuples()
        if row.domain.strip()
    )
