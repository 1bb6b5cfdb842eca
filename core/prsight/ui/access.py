"""Who may see real data: a browser that has the link printed at start, or a listed, signed-in user."""

import secrets
from typing import NoReturn

import streamlit as st

TOKEN = secrets.token_urlsafe(24)


def cookie_name() -> str:
    # Browsers share cookies between ports, and each server has its own token.
    return f"prsight-{st.get_option('server.port')}"


def is_token(text: object) -> bool:
    return isinstance(text, str) and secrets.compare_digest(text.encode(), TOKEN.encode())


def is_admitted() -> bool:
    return is_token(st.context.cookies.get(cookie_name())) or _is_listed_user()


def _allowed_users() -> list[str]:
    if not st.secrets.load_if_toml_exists():
        return []
    listed = st.secrets.get("prsight", {}).get("allowed_users", [])
    return [address.casefold() for address in listed]


def _is_listed_user() -> bool:
    # Some providers let anyone claim an address, and say so in `email_verified`.
    if not st.user.get("is_logged_in") or st.user.get("email_verified") is False:
        return False
    return str(st.user.get("email")).casefold() in _allowed_users()


def turn_away() -> NoReturn:
    st.title("This page is private")
    st.info(
        "Real studies and the server's files open only with the link that PRSight printed when it started. "
        "Open that link in this browser, then come back.",
        icon=":material/lock:",
    )
    if _allowed_users():
        if st.user.get("is_logged_in"):
            st.write("Your account is not on this server's list of allowed users.")
            st.button("Sign out", on_click=st.logout)
        else:
            st.button("Sign in", on_click=st.login, type="primary")
    st.stop()
