"""One visual language. The colours are Okabe and Ito's, for colour-blind readers, on light and dark alike."""

import html
import zlib

import plotly.graph_objects as go

from prsight.labels import split_score_name

BLUE, ORANGE, GREEN, VERMILION = "#2183C4", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, INDIGO, OLIVE, WINE = "#CC79A7", "#56B4E9", "#7468D4", "#999933", "#B0457F"
NEUTRAL = "#8A919C"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INDIGO, OLIVE)

GROUP_NAMES = ("Lowest third", "Middle third", "Highest third")
GROUP_COLOURS = (BLUE, NEUTRAL, VERMILION)
DIAGNOSIS_COLOURS = {
    "CN": BLUE,
    "SMC": SKY,
    "EMCI": OLIVE,
    "MCI": ORANGE,
    "LMCI": PURPLE,
    "dementia": VERMILION,
}
DIVERGING = ((0.0, BLUE), (0.5, "rgba(138, 145, 156, 0.08)"), (1.0, VERMILION))

_SCORE_COLOURS = {
    "PRS_A": ORANGE,
    "PRS_T": GREEN,
    "PRS_N": SKY,
    "PRS_V": PURPLE,
    "PRS_AT": OLIVE,
    "PRS_ATNV": INDIGO,
    "ML-PRS": WINE,
    "alzheimer": BLUE,
    "APOE": NEUTRAL,
}


def score_colour(name: str) -> str:
    """A score's colour depends on its name alone, so it is the same on every page."""
    return _SCORE_COLOURS.get(split_score_name(name)[1]) or PALETTE[zlib.crc32(name.encode()) % len(PALETTE)]


def translucent(colour: str, alpha: float = 0.18) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {alpha})"


def plain(text: object) -> str:
    """Users' text for a label: Plotly would otherwise read tags and %{…} in it."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


_AXIS = {
    "gridcolor": translucent(NEUTRAL, 0.18),
    "linecolor": translucent(NEUTRAL, 0.6),
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 10},
}
_TEMPLATE = {
    "layout": {
        "colorway": PALETTE,
        "margin": {"l": 10, "r": 20, "t": 34, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}

# Pages draw text of this colour in the theme's own, light or dark.
INK = "#1C2430"
_CANVAS = {
    "paper_bgcolor": "rgba(0, 0, 0, 0)",
    "plot_bgcolor": "rgba(0, 0, 0, 0)",
    "font": {"size": 15, "color": INK, "family": "'Source Sans', Helvetica, Arial, sans-serif"},
}


def styled(figure: go.Figure, height: int = 380) -> go.Figure:
    """Give the house style to a figure made elsewhere, as by `make_subplots`."""
    figure.layout.template = _TEMPLATE
    return figure.update_layout(height=height, **_CANVAS)


def new_figure(x: str = "", y: str = "", height: int = 380) -> go.Figure:
    """An empty figure with axis titles. At the default height it fits on a 720-pixel screen."""
    titles = {"xaxis": {"title": {"text": plain(x)}}, "yaxis": {"title": {"text": plain(y)}}}
    return go.Figure(layout={"template": _TEMPLATE, "height": height, **_CANVAS, **titles})
