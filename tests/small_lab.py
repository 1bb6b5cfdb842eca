"""A small simulated lab's files, the commands that write to its study, and what a study then holds."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

import prsight
from noise_cohorts import MAP, Noise
from prsight.progress import silent

PEOPLE, FIRST, VARIANTS = 300, 240, 150
TRAINING = {"bootstraps": 2, "thresholds": [0.5], "keep_frequency": 0.2, "folds": 3}
COMPARING = {"outcome": "marker", "panel": "panel", "splits": 2, "models": "ols"}


class Lab:
    """`first` has the files of the first people, `all` those of everyone."""

    def __init__(self, folder):
        self.folder = folder
        self.noise = Noise.simulate(folder, PEOPLE, VARIANTS)
        self.noise.visits["marker"] += self.noise.calls[:, :2].sum(axis=1)  # so that training finds something
        self.ids = list(self.noise.visits["participant_id"])
        self.files = {}
        for name, rows in {"first": slice(FIRST), "all": slice(None)}.items():
            self.noise.folder = folder / name
            self.noise.folder.mkdir()
            self.files[name] = self.noise.files(rows)
        (folder / "map.toml").write_text(MAP)
        rng = np.random.default_rng(1)
        self.weights = rng.normal(size=(3, 8)).round(3)
        for number, weights in enumerate(self.weights):
            rows = {"rsID": [f"rs{n + 1}" for n in range(8)], "effect_allele": "A", "other_allele": "G"}
            frame = pd.DataFrame(rows).assign(effect_weight=weights)
            frame.to_csv(self.weights_file(number), sep="\t", index=False)
        for name in ("hdl", "ldl"):
            table = self.noise.visits[["participant_id", "age"]][:FIRST]
            table.assign(**{name: rng.normal(size=FIRST)}).to_csv(folder / f"{name}.csv", index=False)

    def weights_file(self, number):
        return self.folder / f"weights-{number}.txt"

    def imported(self, path, which="first", **options):
        return prsight.import_study(path, **self.files[which], map=self.folder / "map.toml", **options)

    def busy_study(self, path):
        """With a second table, weights, trained scores, a comparison, ML-PRS and SHAP values."""
        self.imported(path)
        prsight.import_study(path, phenotypes=self.folder / "hdl.csv")
        prsight.score(path, self.weights_file(0), name="panel")
        prsight.train(path, **TRAINING)
        prsight.compare(path, **COMPARING)
        return prsight.explain(path, outcome="marker")

    def commands(self):
        """Each takes a study's path, and `progress`."""

        def command(verb, *arguments, **options):
            return lambda path, progress=silent: verb(path, *arguments, **options, progress=progress)

        return {
            "import people": command(self.imported, "all", replace=True),
            "import table": command(prsight.import_study, phenotypes=self.folder / "ldl.csv"),
            "score x": command(prsight.score, self.weights_file(1), name="x"),
            "score another x": command(prsight.score, self.weights_file(2), name="x"),
            "score panel": command(prsight.score, self.weights_file(1), name="panel", replace=True),
            "train": command(prsight.train, **TRAINING, seed=1),
            "train otherwise": command(prsight.train, **TRAINING, seed=2),
            "compare": command(prsight.compare, **COMPARING, seed=1),
            "importance": command(prsight.importance, outcome="marker", grouped=False),
            "train ML-PRS": command(prsight.train_ml_score, outcome="marker", seed=2),
            "explain": command(prsight.explain, outcome="marker"),
            "remove score": command(prsight.remove, "panel"),
            "remove run": command(prsight.remove, "compare"),
            "remove table": command(prsight.remove, table="hdl.csv"),
            "withdraw": command(prsight.remove, participants=self.ids[:5]),
        }


def copied(study, target):
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(study, target, ignore=shutil.ignore_patterns("results"))


def holdings(path):
    """All that the study holds. Files are named by their content, so their names stand for it."""
    study = prsight.Study.open(path)
    # The roles of people who have left are under a random salt.
    runs = {
        key: (run["settings"], run["inputs"], run["unscored"], {**run["files"], "roles": None})
        for key, run in study.manifest["runs"].items()
    }
    return study.manifest["tables"], runs


def files_naming(folder, *ids):
    """Compressed files are opened, since an ID would not show in their bytes."""
    return [file for file in Path(folder).rglob("*") if file.is_file() and any(i in _text(file) for i in ids)]


def _text(file):
    if file.suffix == ".parquet":
        table = pq.ParquetFile(file).read()
        return repr(
            [pd.unique(column.to_pandas()).tolist() for column in table if "string" in str(column.type)]
        )
    if file.suffix in (".view", ".kept"):
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"").decode("latin-1")
    return file.read_bytes().decode("latin-1")
