"""Who is signed in, and whom and what the owner lists under `[prsight]` in Streamlit's secrets."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.auth_util import get_origin_from_redirect_uri
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

Cookies = Mapping[str, str]

# Streamlit only deletes its cookie, which leaves the browser's other tabs, and any copy, signed in.
_signed_out: set[bytes] = set()


def listed(key: str) -> list[str]:
    """Read anew each time: `st.secrets` stops following a file that an editor has moved aside."""
    section: Any = {}
    for file in map(Path, st.get_option("secrets.files")):
        try:
            if file.is_file():
                section = tomllib.loads(file.read_text(encoding="utf-8")).get("prsight", section)
        except (OSError, ValueError):
            return []
    entries = section.get(key, []) if isinstance(section, dict) else []
    entries = entries if isinstance(entries, list) else [entries]
    return [entry for entry in entries if isinstance(entry, str) and entry]


def signed_in_user(cookies: Cookies) -> dict[str, Any] | None:
    """The provider's claims. Unlike `st.user`, this also works outside a page, as for a download."""
    identity = _identity(cookies)
    if identity is None or identity in _signed_out:
        return None
    user: dict[str, Any] = json.loads(identity)
    is_for_this_server = user.get("origin") == get_origin_from_redirect_uri()
    return user if user.get("is_logged_in") and is_for_this_server else None


def is_listed_user(cookies: Cookies) -> bool:
    user = signed_in_user(cookies)
    # Some providers let anyone claim an address, and say so in `email_verified`, a few of them as text.
    if user is None or str(user.get("email_verified")).lower() == "false":
        return False
    return str(user.get("email", "")).casefold() in map(str.casefold, listed("allowed_users"))


def sign_out(cookies: Cookies) -> None:
    if identity := _identity(cookies):
        _signed_out.add(identity)


def _identity(cookies: Cookies) -> bytes | None:
    """What Streamlit signed. It holds a nonce, so it differs from one sign-in to the next."""
    if USER_COOKIE_NAME not in cookies:
        return None
    return _get_signed_cookie_with_chunks(dict(cookies), USER_COOKIE_NAME)
