"""Which of the user's modules go with a job, and count as the model's code."""

import pytest

from palladio_ray.execution.own_code import own_digest, own_files

FILES = {
    "helper.py": "import numpy\nfrom lab.inner import deep\n",
    "lab/inner/deep.py": "import package.part\n",
    "lab/unused.py": "",
    "package/__init__.py": "",
    "package/part.py": "",
    "package/genes.txt": "",
    "sklearn/notes.txt": "",
}


@pytest.fixture(autouse=True)
def modules(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)


def test_imports_are_followed_through_packages_and_plain_folders():
    assert own_files("import helper, sklearn.svm").keys() == FILES.keys() - {
        "lab/unused.py",
        "sklearn/notes.txt",
    }
    assert "lab/inner/deep.py" in own_files("import lab.inner.deep.Estimator")


@pytest.mark.parametrize("source", ["", "import sklearn, palladio_ray", "from . import helper", "def ("])
def test_installed_packages_and_broken_code_bring_nothing(source):
    assert (own_files(source), own_digest(source)) == ({}, None)


def test_only_code_that_is_imported_counts(tmp_path):
    before = own_digest("import helper")
    (tmp_path / "lab/unused.py").write_text("k = 4")
    assert own_digest("import helper") == before
    (tmp_path / "package/part.py").write_text("k = 4")
    assert own_digest("import helper") != before
