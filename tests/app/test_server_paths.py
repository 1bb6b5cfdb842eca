"""Which of the server's files the owner, and someone admitted by account, can name."""

import shutil

import pytest

from prsight.errors import InputError
from prsight.ui import access, accounts
from prsight.ui.importer_files import server_paths


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An account may name files under open/. The server's home and working folder are closed/."""
    for name in (
        "open/chr1.bed",
        "open/chr1.bim",
        "open/chr2.bed",
        "open/a[1]/x.txt",
        "closed/x.txt",
        "open-too/x.txt",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for link, target in {
        "open/links/file": "../../closed/x.txt",
        "open/links/folder": tmp_path / "closed",
        "open/links/detour": "../../closed/../open/chr1.bed",
        "open/links/loop": "loop",
        "open/links/inside": "../chr1.bed",
        "closed/back": tmp_path / "open",
        "alias": "open",
    }.items():
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(target)
    monkeypatch.setenv("HOME", str(tmp_path / "closed"))
    monkeypatch.chdir(tmp_path / "closed")
    monkeypatch.setattr(access, "is_owner", lambda: False)
    allow(monkeypatch, tmp_path / "open")
    return tmp_path


def allow(monkeypatch, *folders):
    monkeypatch.setattr(accounts, "listed", {"allowed_folders": list(map(str, folders))}.get)


def refusal(text):
    with pytest.raises(InputError, match="Your account cannot") as raised:
        server_paths(str(text))
    return str(raised.value)


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("open/chr1.bed", ["open/chr1.bed"]),
        ("open/chr*.bed", ["open/chr1.bed", "open/chr2.bed"]),
        ("open/a[1]/x.txt", ["open/a[1]/x.txt"]),
        ("open/*/x.txt", ["open/a[1]/x.txt"]),
        ("open/links/inside", ["open/links/inside"]),
        ("open/links/../chr2.bed", ["open/links/../chr2.bed"]),
    ],
)
def test_files_in_a_listed_folder_can_be_named(root, typed, found):
    assert server_paths(f"{root}/{typed}") == [f"{root}/{name}" for name in found]


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "{root}/closed/x.txt",
            "{root}/open-too/x.txt",
            "{root}",
            "/",
            "x.txt",
            "~/x.txt",
            "~nobody-here/x",
        ),
        *(
            "{root}/open/../closed/x.txt",
            "{root}/closed/../open/chr1.bed",
            "{root}/open/*/../../closed/x.txt",
        ),
        *("{root}/*/x.txt", "{root}/clos?d/*", "{root}/ope[n]/chr1.bed", "{root}/open/../*"),
        *(
            "{root}/open/links/file",
            "{root}/open/links/fi*",
            "{root}/open/links/detour",
            "{root}/open/links/loop",
        ),
        *(
            "{root}/open/links/folder/x.txt",
            "{root}/open/links/*/*",
            "{root}/open/links/folder/back/chr1.bed",
        ),
        *("{root}/open/links/folder/../closed/x.txt", "{root}/open/chr1.bed\n{root}/closed/x.txt"),
    ],
)
def test_a_way_out_is_refused_alike_whether_or_not_anything_is_there(root, monkeypatch, typed):
    typed = typed.format(root=root)
    while_there = refusal(typed)
    shutil.rmtree(root / "open-too")
    for entry in (root / "closed").iterdir():
        entry.unlink()
    assert refusal(typed) == while_there
    monkeypatch.chdir(root)
    (root / "closed").rmdir()
    assert refusal(typed) == while_there


@pytest.mark.parametrize(
    ("named", "companion"),
    [
        *(("c.bed", beside) for beside in ("c.bim", "c.fam")),
        *(("c.1.pgen", beside) for beside in ("c.1.pvar", "c.1.pvar.zst", "c.1.psam", "c.1.pgen.pgi")),
        *(("c.bgen", beside) for beside in ("c.sample", "c.bgen.bgi")),
        *(("c.vcf.gz", beside) for beside in ("c.vcf.gz.tbi", "c.vcf.gz.csi")),
    ],
)
def test_a_companion_must_stay_inside_too(root, named, companion):
    (root / "open" / named).touch()
    (root / "open" / companion).symlink_to(root / "closed/x.txt")
    while_there = refusal(root / "open" / named)
    assert companion in while_there
    (root / "closed/x.txt").unlink()
    assert refusal(root / "open" / named) == while_there
    assert server_paths(f"{root}/open/chr1.bed")


def test_a_missing_file_in_a_listed_folder_is_called_missing(root):
    with pytest.raises(InputError, match="has no file"):
        server_paths(f"{root}/open/chr3.bed")


def test_a_folder_can_be_listed_through_a_link_or_the_home(root, monkeypatch):
    allow(monkeypatch, root / "alias", "~")
    assert len(server_paths(f"{root}/alias/chr1.bed\n{root}/open/chr2.bed\n~/x.txt")) == 3


@pytest.mark.parametrize("folders", [(), (".", "../open")])
def test_without_a_full_path_listed_an_account_can_only_upload(root, monkeypatch, folders):
    allow(monkeypatch, *folders)
    assert "Upload the file" in refusal(root / "open/chr1.bed")
    assert server_paths("") == []


def test_the_owner_names_any_file(root, monkeypatch):
    monkeypatch.setattr(access, "is_owner", lambda: True)
    assert server_paths("~/*.txt") == [f"{root}/closed/x.txt"]
