import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import prsight

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Tests never touch the studies of whoever runs them."""
    os.environ["PRSIGHT_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the public reference data (../shared) are not here")
    return SHARED


def program(name):
    """A function that runs the program and returns what it printed."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")

    def run(*arguments, cwd=None):
        done = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def plink2():
    return program("plink2")


@pytest.fixture(scope="session")
def plink19():
    return program("plink1.9")


@pytest.fixture(scope="session")
def rscript():
    run = program("Rscript")
    packages = 'c("survival", "lme4", "glmnet", "sandwich", "metafor")'
    if run("-e", f"cat(all({packages} %in% .packages(all.available = TRUE)))") != "TRUE":
        pytest.skip("R lacks survival, lme4, glmnet, sandwich or metafor")
    return run


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Builds a study once, however many test processes ask for it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def study(name, build):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                shutil.rmtree(root / name, ignore_errors=True)
                build(root / name)
                (root / f"{name}.done").touch()
        return prsight.Study.open(root / name)

    return study


@pytest.fixture(scope="session")
def small_study(built_once):
    """Simulated, with the published score. Read only."""
    return built_once("small", lambda path: prsight.demo(path, people=1500, variants=2000))


@pytest.fixture(scope="session")
def trained_study(built_once, small_study):
    """`small_study`, trained under both protocols. Read only."""

    def build(path):
        shutil.copytree(small_study.path, path)
        for protocol in ("held-out", "as-published"):
            prsight.train(path, protocol=protocol, bootstraps=10)

    return built_once("trained", build)


@pytest.fixture(scope="session")
def compared_study(built_once, trained_study):
    """`trained_study`, with a short ML comparison and its explanations. Read only."""

    def build(path):
        shutil.copytree(trained_study.path, path, ignore=shutil.ignore_patterns("*.view", "*.tmp"))
        prsight.compare(path, outcome="all", splits=3, models=["ols", "xgboost"])
        prsight.explain(path)

    return built_once("compared", build)


@pytest.fixture(scope="session")
def paquid_study(built_once, shared):
    folder = shared / "data" / "paquid"
    files = {"phenotypes": [folder / "visits.csv"], "scores": [folder / "scores.csv"]}
    return built_once("paquid", lambda path: prsight.import_study(path, **files))


@pytest.fixture(scope="session")
def clinics(built_once):
    """Simulated, with categories, gaps and siblings. Read only."""
    from questions.clinics import study_from, visits_of

    def build(path):
        shutil.copytree(study_from(path.with_name("clinic-files"), visits_of()).path, path)

    return built_once("clinics", build)


@pytest.fixture
def study_copy(tmp_path_factory):
    """A copy of a study to write to, without its stored views."""

    def copy(study):
        target = tmp_path_factory.mktemp("copy") / study.path.name
        shutil.copytree(study.path, target, ignore=shutil.ignore_patterns("*.view", "*.tmp", "jobs"))
        return prsight.Study.open(target)

    return copy


@pytest.fixture(scope="module")
def browser():
    import dashboard

    if not dashboard.CHROMIUM:
        pytest.skip("Chromium is not installed")
    with dashboard.chromium() as running:
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _unless_skips_fail((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _unless_skips_fail((yield))


def _unless_skips_fail(report):
    """CI has everything that any test needs, so a skip there would hide a test that no longer runs."""
    if report.skipped and os.environ.get("PRSIGHT_NO_SKIPS"):
        report.outcome, report.longrepr = (
            "failed",
            f"Skipped, which PRSIGHT_NO_SKIPS forbids: {report.longrepr}",
        )
    return report


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    from small_lab import Lab

    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def busy_study(lab):
    """The path of a small study that has every kind of run. Read only."""
    return lab.busy_study(lab.folder / "busy").path
