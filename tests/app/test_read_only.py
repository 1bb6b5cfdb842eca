"""An install and a home that cannot be written to, as in a cluster's container."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from dashboard import ROOT, answers, exceptions, new_tab, serving, visit
from prsight import kernels
from prsight.simulate.files import write_cohort

# Root ignores permissions, until it gives up the right to.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
PYTHON = [*UNPRIVILEGED, sys.executable]
LIBRARY = "import numba\n\n@numba.njit(cache=True)\ndef double(x):\n    return 2 * x\n"


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    """The environment of a process that can write to its temporary folder, but not to its image."""
    image, temporary = tmp_path_factory.mktemp("image"), tmp_path_factory.mktemp("temporary")
    for folder in ("core", "pages", "data", ".streamlit"):
        shutil.copytree(ROOT / folder, image / folder, ignore=shutil.ignore_patterns("*.nbi", "*.nbc"))
    shutil.copy(ROOT / "app.py", image)
    (image / "home").mkdir()
    (image / "libraries").mkdir()
    (image / "libraries" / "shap.py").write_text(LIBRARY)
    subprocess.run(["chmod", "-R", "a-w", image], check=True)
    assert subprocess.run([*UNPRIVILEGED, "mkdir", image / "home/new"], capture_output=True).returncode
    unset = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PRSIGHT_HOME")
    with pytest.MonkeyPatch.context() as patch:
        for name in unset:
            patch.delenv(name, raising=False)
        yield {"HOME": str(image / "home"), "PYTHONPATH": str(image / "core"), "TMPDIR": str(temporary)}
    subprocess.run(["chmod", "-R", "u+w", image], check=True)


def run(environment, code, *arguments):
    command = [*PYTHON, "-P", "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


COMMANDS = """
import os, sys, prsight
from prsight.cli.main import main
assert prsight.__file__.startswith(os.environ["PYTHONPATH"])
for command in sys.argv[1:]:
    assert main(command.split()) == 0, command
"""


def test_the_commands_work(container, tmp_path):
    cohort, study = write_cohort(tmp_path, "teaching", seed=1, people=600, variants=500), tmp_path / "study"
    printed = run(
        container,
        COMMANDS,
        f"import {study} --phenotypes {cohort.visits} --genotypes {cohort.bed}",
        f"train {study} --bootstraps 2",
        f"compare {study} --splits 2 --models ols,random_forest --workers 2",
        f"table {study} hazard",
        f"report {study} --out {tmp_path}/report",
    )
    assert "PRS_A" in printed
    assert list((tmp_path / "report").glob("*.html"))


def test_the_dashboard_shows_a_study_and_refuses_uploads(
    container, browser, small_study, study_copy, tmp_path
):
    study = study_copy(small_study).path
    command = [*PYTHON, "-P", "-c", "from prsight.cli.main import main; main()", "app", study, "--port"]
    with serving(command=command, cwd=tmp_path, environment=container | {"PRSIGHT_HOME": ""}) as server:
        tab = new_tab(browser)
        visit(tab, server.link("odds"))
        assert "Alzheimer PRS" in answers(tab)[0]
        visit(tab, f"{server.address}/data")
        upload = {"name": "visits.csv", "mimeType": "text/csv", "buffer": b"participant_id,age\n1,70\n"}
        tab.locator("input[type=file]").first.set_input_files(upload)
        tab.get_by_text("this server cannot take uploads").wait_for()
        assert exceptions(tab) == []
        tab.context.close()


IN_WORKERS = """
import prsight
from prsight.parallel import map_tasks

def task(number):
    from prsight.ml.shap_values import shap
    return shap.double(number), shap.double.stats.cache_path

with prsight.workers(2):
    print(*map_tasks(task, [21], processes=True))
"""


def test_a_library_with_its_own_cache_works_in_a_worker(container):
    libraries = os.pathsep.join([container["PYTHONPATH"], f"{container['HOME']}/../libraries"])
    printed = run(container | {"PYTHONPATH": libraries}, IN_WORKERS)
    assert printed.startswith(f"(42, '{container['TMPDIR']}/prsight-numba-{os.geteuid()}/")


def test_kernels_run_uncached_where_no_folder_is_safe(container, tmp_path):
    tmp_path.chmod(0o777)
    code = (
        "import numpy as np; from prsight.genetics.hardy_weinberg import hardy_weinberg_p\n"
        "print(*hardy_weinberg_p(*np.array([[25], [50], [25]])))"
    )
    assert float(run(container | {"TMPDIR": str(tmp_path)}, code)) == pytest.approx(1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("planted", ["link", "file", "open folder", "another's folder"])
def test_a_planted_cache_folder_is_passed_over(tmp_path, monkeypatch, planted):
    monkeypatch.setattr(kernels.tempfile, "tempdir", str(tmp_path))
    if planted == "another's folder":  # Only root can give a folder away, so this process changes its name.
        monkeypatch.setattr(kernels, "_SYSTEM_USERS", (0, 65534, os.geteuid()))
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    usual = tmp_path / f"prsight-numba-{os.geteuid()}"
    if planted == "link":
        usual.symlink_to(tmp_path)
    elif planted == "file":
        usual.touch(0o600)
    else:
        usual.mkdir()
        usual.chmod(0o777 if planted == "open folder" else 0o700)
    folder = kernels._private_folder.__wrapped__()
    assert folder != usual and folder.parent == tmp_path
    assert folder.stat().st_mode & 0o777 == 0o700


def test_no_module_asks_for_numbas_cache_by_itself():
    asking = [file.name for file in ROOT.glob("core/**/*.py") if re.search(r"\bcache=True", file.read_text())]
    assert asking == ["kernels.py"]
