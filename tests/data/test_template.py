import tomllib

from palladio_ray.config import validate
from palladio_ray.data import load_study
from palladio_ray.data.template import config_text
from tests.support.studies import planted, write_study


def written(folder, **sections):
    """The settings given, and those of the config that is written from them."""
    files = {"path": str(folder / "data.csv"), "labels": str(folder / "labels.csv")}
    settings = validate({"data": files, **sections})
    values = tomllib.loads(config_text(settings, load_study(settings.data), str(folder)))
    return settings, validate({**values, "data": values["data"] | files})


def test_labels_without_a_header_are_read_alike_through_the_config(tmp_path):
    labels = write_study(tmp_path, *planted())[3]
    labels.write_text(labels.read_text().partition("\n")[2])
    before, after = (load_study(settings.data).dataset for settings in written(tmp_path))
    assert before.fingerprint == after.fingerprint


def test_a_choice_is_kept_although_it_is_another_models_default(tmp_path):
    write_study(tmp_path, *planted())
    model = {"estimator": "sklearn.svm.LinearSVC", "class_weight": "balanced"}
    before, after = written(tmp_path, model=model, preprocess={"scale": "standardise"})
    assert (before.model, before.preprocess) == (after.model, after.preprocess)
