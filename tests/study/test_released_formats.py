"""A study of every released format version opens whole. Never remake one of these: add the next."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import prsight
from prsight.schema import FORMAT_VERSION
from prsight.study.genotypes import read_dosages
from prsight.views.panel import Scope, view_named
from prsight.views.pins import read_pins

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def unpacked(request, tmp_path):
    """A simulated `study`, trained, compared and with one pin, beside the tables that its release printed."""
    shutil.unpack_archive(FORMATS / f"version-{request.param}.zip", tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["participants", "scores", "hazard", "ladder"])
def test_its_results_are_as_they_were(unpacked, name):
    stored = pd.read_csv(unpacked / f"{name}.csv").dropna(axis=1, how="all")
    now = prsight.table(unpacked / "study", name)[list(stored)]
    pd.testing.assert_frame_equal(now.fillna(-1), stored.fillna(-1), check_dtype=False, rtol=1e-6)


def test_its_genotypes_visits_and_pins_are_there(unpacked):
    study = prsight.Study.open(unpacked / "study")
    variants = study.table("variants")
    frequencies = read_dosages(study, variants["variant_index"]).mean(axis=0) / 2
    assert frequencies == pytest.approx(variants["alt_frequency"].to_numpy(), abs=0.01)
    assert set(study.table("visits")["participant_id"]) == set(study.participants["participant_id"])
    (pin,) = read_pins(study)
    assert view_named(pin.view)(Scope(study, pin.selection), **pin.options).figure is not None
