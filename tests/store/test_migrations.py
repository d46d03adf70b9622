"""A failure here asks for a line in a table of store/migrations.py."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import palladio_ray
from palladio_ray.config import load_settings
from palladio_ray.config.load import storable, validate
from palladio_ray.config.settings import CVSettings, Settings
from palladio_ray.filesystem import Folder
from palladio_ray.session import steps
from palladio_ray.session.claim import as_begun
from palladio_ray.store import migrations
from palladio_ray.store.manifest import flatten, read_manifest
from palladio_ray.store.snapshot import Snapshot, write_snapshot
from palladio_ray.store.summary import Summary, read_summary

SESSIONS, BESIDE = Path(__file__).parent / "sessions", Path(__file__).parent / "beside"
OPTIONS = steps.RunOptions(workers=1, report=False)


def rewritten(name, tmp_path, **changes):
    folder = Folder(shutil.copytree(SESSIONS / name, tmp_path / "session"))
    folder.write_json("session.json", folder.read_json("session.json") | changes)
    return folder


@pytest.mark.parametrize("typed", [{}, {"model": {"name": "sklearn"}}], ids=["built-in", "custom"])
def test_no_setting_of_a_released_session_falls_to_todays_default(typed, tmp_path):
    released = json.loads((BESIDE / "format-1-defaults.json").read_text())["custom" if typed else "built-in"]
    folder = rewritten("format-1", tmp_path, settings=released)
    assert read_manifest(folder).flat_settings == flatten(storable(as_begun(folder, validate(typed))))


def test_a_released_summary_and_description_have_every_key_of_todays(tmp_path):
    old = Folder(SESSIONS / "format-1")
    assert read_summary(old).keys() >= Summary.__annotations__.keys()
    write_snapshot(new := Folder(tmp_path), Snapshot(old).dataset(read_manifest(old).fingerprint))
    name = "dataset/description.json"
    assert migrations.migrated_description(old.read_json(name)).keys() >= new.read_json(name).keys()


@pytest.fixture
def three_folds_by_default():
    for folds in (3, 5):
        CVSettings.model_fields["folds"].default = folds
        CVSettings.model_rebuild(force=True)
        Settings.model_rebuild(force=True)
        if folds == 3:
            yield


@pytest.mark.usefixtures("three_folds_by_default")
def test_the_command_that_began_a_session_goes_on_after_a_default_has_changed(tmp_path, monkeypatch):
    folder = rewritten("format-1-multiclass", tmp_path)
    stored = read_manifest(folder).flat_settings
    typed = [f"{k}={v}" for k, v in stored.items() if k.startswith(("experiments.", "significance."))]
    files = {name: folder.url_of(f"input/{name}.csv") for name in ("data", "labels")}

    def repeat(*more):
        return steps.run_files(folder, load_settings(**files, assignments=[*typed, *more]), None, OPTIONS)

    with pytest.raises(palladio_ray.InputError, match=r"cv\.folds was 5 and is now 3"):
        repeat()
    monkeypatch.setitem(migrations.FORMAT_1_DEFAULTS, "cv.folds", 5)
    for count in (6, 7):  # the second time, it has been rewritten in today's format
        assert repeat(f"experiments.regular={count}").summary["experiments"]["regular"] == count
        assert folder.read_json("session.json")["format_version"] == migrations.FORMAT_VERSION
    with pytest.raises(palladio_ray.InputError, match=r"cv\.folds was 5 and is now 4"):
        repeat("experiments.regular=7", "cv.folds=4")


def test_null_is_respelled_in_format_1_only(monkeypatch):
    monkeypatch.setitem(
        migrations.FORMAT_1_DEFAULTS, "cv.scoring", lambda settings: settings["model"]["name"]
    )
    for version, expected in ((1, "elastic_net"), (2, None)):
        stored = Folder(SESSIONS / "format-1").read_json("session.json") | {"format_version": version}
        assert migrations.migrated_manifest(stored)["settings"]["cv"]["scoring"] == expected


def test_a_session_that_mixed_code_stays_known_as_such(tmp_path):
    warning = "This session mixes results from different versions of the model's code."
    folder = rewritten("format-1", tmp_path, warnings=[warning])
    assert warning in steps.resume(folder, {}, OPTIONS).summary["warnings"]


def test_a_released_session_of_an_object_is_extended_with_that_object_only(tmp_path):
    folder = rewritten("format-1-object", tmp_path)
    X, y = (pd.read_csv(SESSIONS / f"format-1-custom/input/{n}.csv", index_col=0) for n in ("data", "labels"))
    estimator = runpy.run_path(BESIDE / "model.py")["make_estimator"]()
    sections = {name: read_manifest(folder).settings[name] for name in ("experiments", "significance")}
    sections["experiments"]["regular"] = 5

    def extend():
        options = {"out": folder.url, "estimator": estimator, "workers": 1, "report": False}
        return palladio_ray.run(X, y.iloc[:, 0], **options, **sections)

    assert extend().summary["experiments"]["regular"] == 5
    estimator.set_params(selectkbest__k=4)
    with pytest.raises(palladio_ray.InputError, match="your own has changed"):
        extend()


def test_a_newer_table_is_told_from_a_lost_one(tmp_path):
    analysis = rewritten("format-1", tmp_path) / "analysis"
    analysis.remove("frequencies.parquet")
    assert not migrations.predates_table(analysis, "frequencies")
    assert migrations.predates_table(analysis, "newer")
    analysis.write("newer.parquet", b"")
    assert not migrations.predates_table(analysis, "newer")


def test_they_load_no_heavy_library():
    program = "import sys, palladio_ray.store.status; print({'numpy', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
