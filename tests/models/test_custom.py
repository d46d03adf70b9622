import functools
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import loguniform
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from palladio_ray.config import load_settings, validate
from palladio_ray.errors import InputError
from palladio_ray.models import build_model, custom_code
from palladio_ray.outcomes.binary import Binary
from palladio_ray.session.claim import custom_digests
from tests.support import ROOT
from tests.support.trainings import model_for, simulate

SOURCE = """from __future__ import annotations
from dataclasses import dataclass
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

SHIFT = 1

def shifted(X):
    return X + SHIFT

@dataclass
class Shift(TransformerMixin, BaseEstimator):
    tags: frozenset = frozenset({"a", "b", "c"})

    def fit(self, X, y):
        return self

    def transform(self, X):
        return shifted(X)

def make_estimator():
    return make_pipeline(Shift(), RidgeClassifier())
"""
SETTINGS = validate({"model": {"name": "sklearn"}})


def code_of(**model):
    return custom_code(validate({"model": model}))


def python(program, folder, seed):
    environment = os.environ | {"PYTHONHASHSEED": str(seed), "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


def test_a_built_in_model_has_no_code_and_needs_no_scikit_learn(tmp_path):
    program = """if True:
        import sys
        from palladio_ray.config import Settings
        from palladio_ray.models import custom_code
        print(custom_code(Settings()), "sklearn" in sys.modules, "numba" in sys.modules)"""
    assert python(program, tmp_path, 0) == ["None", "False", "False"]


def test_a_file_travels_as_text_and_runs_only_when_built(tmp_path):
    file, mark = tmp_path / "model.py", tmp_path / "ran"
    file.write_text(f"{SOURCE}open({str(mark)!r}, 'w').close()")
    settings = validate({"model": {"file": str(file), "params": {"ridgeclassifier__alpha": 3}}})
    code = pickle.loads(pickle.dumps(custom_code(settings)))
    file.unlink()
    assert not mark.exists()
    training = simulate()
    fit = build_model(settings, Binary, code).fit(training)
    assert fit.prepared.fitted[-1].alpha == 3
    assert np.array_equal(fit.predict(training.X, training.rows).predicted, training.outcome.values)
    assert mark.exists()


def test_a_files_fingerprint_is_of_its_text_and_settings(tmp_path):
    saved = {"a": SOURCE, "b": "\ufeff" + SOURCE.replace("\n", "\r\n"), "c": SOURCE.replace("= 1", "= 2")}
    for name, text in saved.items():
        (tmp_path / name).write_bytes(text.encode())
    a, b, c = (str(tmp_path / name) for name in saved)
    assert code_of(file=a).fingerprint == code_of(file=b).fingerprint
    changes = [{}, {"file": c}, {"function": "f"}, {"params": {"x": 1}}, {"grid": {"x": 1}}]
    assert len({code_of(**{"file": a} | change).fingerprint for change in changes}) == len(changes)


def test_an_import_path_into_own_code_is_read_but_not_imported(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "__init__.py").write_text("raise SystemExit")
    fingerprints = set()
    for source in (SOURCE, SOURCE + "#"):
        (tmp_path / "lab" / "models.py").write_text(source)
        settings = validate({"model": {"estimator": "lab.models.make_estimator"}})
        fingerprints.add(str(custom_digests(settings, custom_code(settings))))
    assert len(fingerprints) == 2


def test_an_object_has_one_fingerprint_everywhere_and_carries_its_module(tmp_path, monkeypatch):
    (tmp_path / "lab_model.py").write_text(SOURCE)
    program = """if True:
        import lab_model, pickle
        from palladio_ray.config import Settings
        from palladio_ray.models import custom_code
        for lab_model.SHIFT in (2, 1):
            code = custom_code(Settings(), lab_model.make_estimator())
            print(code.fingerprint)
        open("code", "wb").write(pickle.dumps(code))"""
    changed, original = python(program, tmp_path, seed=1)
    assert changed != original
    assert python(program, tmp_path, seed=2) == [changed, original]
    code = pickle.loads((tmp_path / "code").read_bytes())
    assert "lab_model" not in sys.modules
    assert build_model(SETTINGS, Binary, code).fit(simulate()).warning is None


def test_any_difference_between_objects_changes_the_fingerprint():
    def times(factor):
        return lambda X: X * factor

    def negated(function):
        return functools.wraps(function)(lambda X: -function(X))

    def doubled(function):
        return functools.wraps(function)(lambda X: 2 * function(X))

    def estimators():
        functions = [
            negated(np.log),
            doubled(np.log),
            np.log,
            np.exp,
            lambda X: X + 1,
            lambda X: X + 2,
            times(1),
            times(2),
        ]
        return [
            *(SVC(C=C) for C in (1, 2, np.arange(2000), np.arange(2000) % 1999)),
            *(make_pipeline(FunctionTransformer(function), SVC()) for function in functions),
            *(make_pipeline(selector, SVC()) for selector in (SelectKBest(), SelectKBest(chi2))),
            *(RandomizedSearchCV(SVC(), {"C": loguniform(1, top)}) for top in (2, 3)),
            *(SVC(random_state=np.random.RandomState(seed)) for seed in (0, 1)),
        ]

    first = [custom_code(SETTINGS, estimator).fingerprint for estimator in estimators()]
    assert len(set(first)) == len(first)
    np.random.seed(1)  # noqa: NPY002 - scipy's distributions hold the global generator
    assert [custom_code(SETTINGS, estimator).fingerprint for estimator in estimators()] == first


def test_fitting_an_object_does_not_change_its_fingerprint():
    estimator, training = SVC(), simulate()
    before = custom_code(SETTINGS, estimator).fingerprint
    assert (
        custom_code(SETTINGS, estimator.fit(training.X[training.rows], training.outcome.values)).fingerprint
        == before
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"estimator": "SVC"}, "names no module"),
        ({"estimator": "sklern.svm.SVC"}, "No module named 'sklern'"),
        ({"estimator": "sklearn.svm.LinearSvc"}, "Did you mean 'LinearSVC'"),
        ({"estimator": "sklearn.svm.SVC", "params": {"c": 1}}, "Did you mean 'C'"),
        ({"estimator": "sklearn.feature_selection.RFE"}, "missing 1 required"),
        ({"estimator": "sklearn.svm.SVC", "grid": {"C": []}}, "model.grid"),
        ({"estimator": "sklearn.svm.SVC", "function": "make"}, "model.file, which is not set"),
        ({"file": "absent.py"}, "There is no file absent.py"),
    ],
)
def test_a_bad_import_path_or_parameter_is_named(model, message):
    with pytest.raises(InputError, match=message):
        model_for("binary", model=model)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"def make_estimator(:", "SyntaxError"),
        (b"def make_estimator():\n    return 1 / 0", r"model\.py, line 2: ZeroDivisionError"),
        (b"def make_estimater(): pass", "Did you mean 'make_estimater'"),
        (b"def make_estimator(): pass", "gives a NoneType"),
        (b"\xff\xfe\x00", "not Python source"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "model.py").write_bytes(content)
    with pytest.raises(InputError, match=message):
        model_for("binary", model={"file": str(tmp_path / "model.py")})


def test_the_example_finds_the_signal():
    settings = load_settings(str(ROOT / "examples" / "custom_model.toml"))
    fit = build_model(settings, Binary, custom_code(settings)).fit(simulate(p=100))
    assert {0, 1, 2} <= set(fit.selection.columns)


def test_defaults_for_a_custom_model_survive_storage():
    stored = validate(validate({"model": {"estimator": "sklearn.svm.SVC"}}).model_dump(mode="json"))
    assert (stored.model.name, stored.model.class_weight, stored.preprocess.scale) == (
        "sklearn",
        "none",
        "none",
    )
