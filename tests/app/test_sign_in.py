"""Admission by account, in a real browser against an OpenID provider on loopback."""

from urllib.parse import urlsplit

import pandas as pd
import pytest
import tomli_w
from oidc_provider_mock import User, run_server_in_thread
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

import prsight
from dashboard import answers, download, exceptions, fill, new_tab, press, serving, settle, visit
from prsight.simulate.files import write_cohort
from prsight.ui import accounts

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")

MEMBER = "member@example.org"
USERS = [
    User(sub="member", claims={"email": "Member@example.org", "email_verified": True}),
    User(sub="stranger", claims={"email": "stranger@example.org", "email_verified": True}),
    User(sub="unverified", claims={"email": MEMBER, "email_verified": False}),
    User(sub="unverified-in-text", claims={"email": MEMBER, "email_verified": "false"}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sign-in")


@pytest.fixture(scope="module")
def allow(folder):
    """Starts the provider, and gives a function that writes the server's secrets."""
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(user_claims=USERS) as provider:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        auth = {
            "redirect_uri": "http://localhost:{port}/oauth2callback",
            "cookie_secret": "a secret for these tests only, and long enough",
            "client_id": "prsight",
            "client_secret": "anything",
            "server_metadata_url": f"http://localhost:{provider.server_port}/.well-known/openid-configuration",
        }

        def write(users=(MEMBER,), folders=()):
            lists = {"allowed_users": list(users), "allowed_folders": list(map(str, folders))}
            (folder / "new.toml").write_text(tomli_w.dumps({"auth": auth, "prsight": lists}))
            (folder / "new.toml").replace(folder / "secrets.toml")

        write()
        yield write


@pytest.fixture(scope="module")
def cohort(folder):
    return write_cohort(folder / "cohort", "teaching", seed=1, people=300, variants=500)


@pytest.fixture(scope="module")
def server(browser, allow, folder, cohort):
    """Imported from files, the cohort counts as a real study."""
    study = prsight.import_study(folder / "study", phenotypes=[cohort.visits], genotypes=[cohort.bed])
    secrets = {"STREAMLIT_SECRETS_FILES": folder / "secrets.toml"}
    with serving(study.path, home=folder / "home", environment=secrets) as running:
        yield running


@pytest.fixture
def tab(browser, allow):
    allow()
    opened = new_tab(browser)
    # The provider's pages ask for a style sheet from the internet.
    opened.context.route(lambda url: urlsplit(url).hostname != "localhost", lambda route: route.abort())
    yield opened
    opened.context.close()


def private_heading(tab):
    return tab.get_by_role("heading", name="This page is private")


def sign_in(tab, server, user):
    visit(tab, server.address)
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_role("button", name=user, exact=True).first.click()
    tab.get_by_role("button", name="Sign out").wait_for()
    settle(tab)


def participants_file(tab, address):
    visit(tab, address)
    fill(tab, "Search IDs", "1")
    return download(tab, "Data as CSV")


def answer_to_upload(tab, server):
    return tab.request.put(f"{server.address}/_stcore/upload_file/session/file").text()


def test_a_listed_user_gets_in_and_downloads_what_nobody_else_can(server, tab, browser):
    sign_in(tab, server, "member")
    assert "300 people" in answers(tab)[0]
    file = participants_file(tab, f"{server.address}/participant")
    assert len(pd.read_csv(file.path())) > 0
    assert tab.request.get(file.url).headers["cache-control"] == "no-store"

    other = new_tab(browser)
    assert other.request.get(file.url).status == 403
    forged = [{**cookie, "value": f"x{cookie['value']}"} for cookie in tab.context.cookies()]
    other.context.add_cookies(forged)
    assert other.request.get(file.url).status == 403
    other.context.close()


@pytest.mark.parametrize("user", ["stranger", "unverified", "unverified-in-text"])
def test_any_other_account_stays_out(server, tab, browser, user):
    sign_in(tab, server, user)
    assert private_heading(tab).is_visible()
    assert tab.get_by_text("Your account is not on this server's list").is_visible()
    owner = new_tab(browser)
    assert tab.request.get(participants_file(owner, server.link("participant")).url).status == 403
    owner.context.close()


def test_signing_out_ends_every_tab_and_any_copy_of_the_cookie(server, tab):
    sign_in(tab, server, "member")
    second = tab.context.new_page()
    file, cookies = participants_file(second, f"{server.address}/participant"), tab.context.cookies()
    tab.get_by_role("button", name="Sign out").click()
    tab.get_by_role("button", name="End session").click()
    private_heading(tab).wait_for()
    private_heading(second).wait_for()
    assert tab.request.get(file.url).status == 403
    tab.context.add_cookies(cookies)
    assert tab.request.get(file.url).status == 403
    assert answer_to_upload(tab, server) == "Forbidden"

    sign_in(tab, server, "member")
    assert "300 people" in answers(tab)[0]


def test_leaving_the_list_ends_an_open_page(server, tab, allow):
    sign_in(tab, server, "member")
    file = participants_file(tab, f"{server.address}/participant")
    assert answer_to_upload(tab, server) != "Forbidden"
    allow(users=["stranger@example.org"])
    assert tab.request.get(file.url).status == 403
    assert answer_to_upload(tab, server) == "Forbidden"
    private_heading(tab).wait_for()
    allow()
    visit(tab, server.address)
    assert "300 people" in answers(tab)[0]


ASK_FOR_A_FILE = """(messages) => new Promise((resolve) => {
    const socket = new WebSocket(`ws://${location.host}/_stcore/stream`), replies = [];
    socket.binaryType = "arraybuffer";
    socket.onopen = () => messages.forEach((message) => socket.send(new Uint8Array(message)));
    socket.onmessage = (event) => replies.push([...new Uint8Array(event.data)]);
    setTimeout(() => resolve(replies), 1500);
})"""


def test_a_button_left_from_an_admitted_page_makes_no_file(server, tab, allow):
    sign_in(tab, server, "member")
    frames = []
    tab.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    file = participants_file(tab, f"{server.address}/participant")
    clicks = [
        list(frame) for frame in frames if BackMsg.FromString(frame).HasField("backend_operation_request")
    ]
    assert clicks
    allow(users=[])
    replies = [ForwardMsg.FromString(bytes(reply)) for reply in tab.evaluate(ASK_FOR_A_FILE, clicks)]
    assert not any(reply.HasField("backend_operation_response") for reply in replies)
    assert tab.request.get(file.url).status == 403


def test_a_listed_user_uploads_and_names_files_only_in_listed_folders(server, tab, allow, cohort, folder):
    sign_in(tab, server, "member")
    visit(tab, f"{server.address}/data")
    tab.locator("input[type=file]").first.set_input_files(cohort.visits)
    tab.get_by_text("Ready to import: 300 people").wait_for()
    fill(tab, "Genotypes on this server", cohort.bed)
    fill(tab, "Name of the new study", "second")
    press(tab, "Import")
    tab.get_by_text("Your account cannot name files on this server").wait_for()

    allow(folders=[folder / "home"])
    press(tab, "Import")
    tab.get_by_text("It can name files only under").wait_for()

    allow(folders=[cohort.bed.parent])
    tab.get_by_role("button", name="Import", exact=True).click()
    tab.get_by_role("heading", name="Data quality").wait_for()
    assert exceptions(tab) == []
    assert prsight.Study.open(folder / "home/studies/second").has("genotypes")


@pytest.mark.parametrize(
    ("text", "folders"),
    [
        ('[prsight]\nallowed_folders = ["/data", "", 3]', ["/data"]),
        ('[prsight]\nallowed_folders = "/data"', ["/data"]),  # not each of its letters, of which one is /
        ('[prsight]\nallowed_folders = ["/data"', []),
        ('prsight = "/data"', []),
        (None, []),
    ],
)
def test_a_mistake_in_the_secrets_allows_nothing_more(monkeypatch, tmp_path, text, folders):
    if text:
        (tmp_path / "secrets.toml").write_text(text)
    monkeypatch.setattr(accounts.st, "get_option", {"secrets.files": [tmp_path / "secrets.toml"]}.get)
    assert accounts.listed("allowed_folders") == folders
