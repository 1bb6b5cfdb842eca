"""The dashboard: `streamlit run app.py`, or `prsight app`."""

import streamlit as st

from prsight.ui import server
from prsight.ui.navigation import PAGES, page


def navigate() -> None:
    st.set_page_config(page_title="PRSight", page_icon=server.ICON, layout="wide")
    groups = {group: [page(name) for name in names] for group, names in PAGES.items()}
    st.navigation(groups, position="top").run()


app = st.App(
    navigate,
    routes=server.ROUTES,
    middleware=server.MIDDLEWARE,
    lifespan=server.lifespan,
    on_script_error=server.explain_error,
)
