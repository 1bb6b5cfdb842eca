"""The pages, grouped by who they are for. A page's name is its file in pages/ and its address."""

import streamlit as st

from prsight.bundled import APP_ROOT

PAGES = {
    "": {"overview": ("Overview", "home")},
    "For clinicians": {
        "risk": ("Risk groups", "groups"),
        "survival": ("Survival", "hourglass_bottom"),
        "trajectories": ("Trajectories", "trending_down"),
        "participant": ("Participant", "person"),
    },
    "For researchers": {
        "odds": ("Odds ratios", "balance"),
        "scores": ("Compare scores", "compare_arrows"),
        "build": ("Build scores", "tune"),
        "training": ("Training results", "scatter_plot"),
        "protocols": ("Held-out or as published", "rule"),
        "ml": ("PRS against ML-PRS", "account_tree"),
        "explanations": ("What drives ML-PRS", "insights"),
    },
    "Data": {"data": ("Import data", "upload_file"), "quality": ("Data quality", "fact_check")},
    "Share": {"present": ("Present", "slideshow"), "report": ("Report", "description")},
}
_TITLES = {name: entry for pages in PAGES.values() for name, entry in pages.items()}


def page(name: str) -> st.Page:
    title, icon = _TITLES[name]
    file = APP_ROOT / "pages" / f"{name}.py"
    return st.Page(file, title=title, icon=f":material/{icon}:", url_path=name, default=name == "overview")
