"""Figures and tables as HTML."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined

TEMPLATES = Environment(
    loader=PackageLoader("prsight.report", "."), autoescape=True, undefined=StrictUndefined
)


def figure_html(figure: go.Figure, *, with_plotly: bool = False) -> str:
    config = {"displayModeBar": False, "responsive": True}
    return str(figure.to_html(full_html=False, include_plotlyjs=with_plotly, config=config))


def table_cells(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {"columns": list(table), "rows": table.astype(object).map(_cell).to_numpy().tolist()}


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}".replace("-", "−")
    return str(value)
