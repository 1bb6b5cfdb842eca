"""Who may see real data: the owner, whose browser has the link printed at start, or a listed user."""

import secrets
from typing import NoReturn

import streamlit as st

from prsight.ui import accounts, words

TOKEN = secrets.token_urlsafe(24)


def cookie_name() -> str:
    # Browsers share cookies between ports, and each server has its own token.
    return f"prsight-{st.get_option('server.port')}"


def is_token(text: object) -> bool:
    return isinstance(text, str) and secrets.compare_digest(text.encode(), TOKEN.encode())


def admits(cookies: accounts.Cookies) -> bool:
    """The one rule, for pages and for every other request."""
    return is_token(cookies.get(cookie_name())) or accounts.is_listed_user(cookies)


def is_admitted() -> bool:
    return admits(st.context.cookies)


def is_owner() -> bool:
    """Whether this page's browser followed the printed link."""
    return is_token(st.context.cookies.get(cookie_name()))


def offer_sign_out() -> None:
    if user := accounts.signed_in_user(st.context.cookies):
        words.caption(f"Signed in as {user.get('email', 'an account with no address')}.")
        st.button("Sign out", on_click=st.logout)


def turn_away() -> NoReturn:
    st.title("This page is private")
    st.info(
        "Real studies and the server's files open only with the link that PRSight printed when it started. "
        "Open that link in this browser, then come back.",
        icon=":material/lock:",
    )
    if accounts.signed_in_user(st.context.cookies):
        st.write("Your account is not on this server's list of allowed users.")
        offer_sign_out()
    elif accounts.listed("allowed_users"):
        st.button("Sign in", on_click=st.login, type="primary")
    st.stop()
