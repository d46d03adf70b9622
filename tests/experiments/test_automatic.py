import pytest

from palladio_ray.config import validate
from palladio_ray.data import from_arrays
from palladio_ray.experiments import automatic
from palladio_ray.filesystem import Folder
from palladio_ray.session import steps
from palladio_ray.store.manifest import read_manifest
from tests.support.studies import planted, quick_session


@pytest.fixture
def asked(monkeypatch):
    """The calls of a rule for cv.scoring, which takes any text."""
    calls = []

    def rule(dataset, settings):
        calls.append(dataset)
        return "accuracy", ["Chose accuracy."]

    monkeypatch.setitem(automatic.RULES, "cv.scoring", rule)
    return calls


def test_a_typed_value_is_left_alone(asked):
    settings = validate({"cv": {"scoring": "mcc"}})
    _, decided = automatic.decide(from_arrays(*planted(), settings=settings.data), settings)
    assert (decided.cv.scoring, asked) == ("mcc", [])


def test_auto_is_decided_once_and_then_matches_what_is_stored(asked, tmp_path):
    for count in (12, 13):
        quick_session(*planted(), tmp_path, cv={"scoring": "auto"}, experiments={"regular": count})
    given = {"cv": {"scoring": "auto"}, "experiments": {"regular": 14}}
    session = steps.resume(Folder(tmp_path), given, steps.RunOptions(workers=1, report=False))
    assert read_manifest(Folder(tmp_path)).settings["cv"]["scoring"] == "accuracy"
    assert session.summary["experiments"]["regular"] == 14
    assert session.summary["notes"].count("Chose accuracy.") == len(asked) == 1
