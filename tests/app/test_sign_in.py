from types import SimpleNamespace

import pytest

from prsight.ui import access


@pytest.mark.parametrize(
    ("user", "listed", "admitted"),
    [
        ({"is_logged_in": True, "email": "Member@example.org"}, ["member@example.org"], True),
        ({"is_logged_in": True, "email": "other@example.org"}, ["member@example.org"], False),
        (
            {"is_logged_in": True, "email": "member@example.org", "email_verified": False},
            ["member@example.org"],
            False,
        ),
        ({"is_logged_in": False, "email": "member@example.org"}, ["member@example.org"], False),
        ({"is_logged_in": True, "email": "member@example.org"}, [], False),
    ],
)
def test_only_listed_signed_in_users_get_in(monkeypatch, user, listed, admitted):
    secrets = SimpleNamespace(
        load_if_toml_exists=lambda: True, get={"prsight": {"allowed_users": listed}}.get
    )
    streamlit = SimpleNamespace(
        user=user, secrets=secrets, context=SimpleNamespace(cookies={}), get_option=str
    )
    monkeypatch.setattr(access, "st", streamlit)
    assert access.is_admitted() is admitted
