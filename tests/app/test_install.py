"""A built wheel and a git URL each run the demo from another folder."""

import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from dashboard import ROOT, answers, exceptions, new_tab, serving, settle


def install(source, folder):
    """Into a venv of its own, which borrows the dependencies of this one but not its copy of PRSight."""
    venv.create(folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet"]
    subprocess.run([*pip, "--no-deps", "--no-build-isolation", "--ignore-installed", source], check=True)
    return folder / "bin/prsight"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_app_and_no_other_data(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {"prsight/_app/app.py", "prsight/_app/.streamlit/config.toml"} <= set(names)
    assert {Path(name).suffix for name in names if "/data/" in name} <= {".tsv", ".toml"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_first_start_shows_the_demo(request, source, browser, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git clone")
    origin = request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}"
    command = install(origin, tmp_path / "venv")
    with serving(command=[command, "app", "--port"], cwd=tmp_path) as server:
        tab = new_tab(browser)
        tab.goto(f"{server.address}/odds")
        tab.locator(".prs-answer").wait_for()
        tab.get_by_text("Training the biomarker scores").wait_for()
        settle(tab)
        assert "Alzheimer PRS" in answers(tab)[0]
        assert exceptions(tab) == []
        assert {link.laddr.ip for link in server.process.net_connections()} == {"127.0.0.1"}
        tab.context.close()
