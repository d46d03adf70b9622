import pytest

from palladio_ray.config import Settings, load_settings
from palladio_ray.config.load import storable
from palladio_ray.errors import InputError


def test_flags_override_the_file_whose_paths_are_relative_to_it(tmp_path):
    config = tmp_path / "study.toml"
    config.write_text(
        '\ufeffseed = 3\r\n[data]\r\npath = "x.csv"\r\nlabels = "y.csv"\r\n[cv]\r\nfolds = 4\r\n'
    )
    settings = load_settings(
        str(config), labels="s3://b/y.csv", assignments=["cv.folds=3", "cv.method=dobscv"]
    )
    assert (settings.seed, settings.cv.folds, settings.cv.method) == (3, 3, "dobscv")
    assert (settings.data.path, settings.data.labels) == (str(tmp_path / "x.csv"), "s3://b/y.csv")


@pytest.mark.parametrize(
    ("assignment", "key", "value"),
    [
        ("model.l1_ratio=1", "l1_ratio", (1.0,)),
        ("model.l1_ratio=[0.2, 0.9]", "l1_ratio", (0.2, 0.9)),
        ("data.positive=1", "positive", "1"),
        ("data.positive=true", "positive", "true"),
        ("data.positive=1.50", "positive", "1.50"),
        ("data.positive=2024-01-01", "positive", "2024-01-01"),
        ("data.target=tumour stage", "target", "tumour stage"),
        ("data.covariates=age", "covariates", ("age",)),
    ],
)
def test_set_takes_toml_values_and_bare_words(assignment, key, value):
    section = getattr(load_settings(assignments=[assignment]), assignment.partition(".")[0])
    assert getattr(section, key) == value


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("experiments.regualr=5", "Did you mean 'experiments.regular'"),
        ("experiment.regular=5", "Did you mean 'experiments'"),
        ("folds=5", "Did you mean 'cv.folds'"),
        ("experiments.folds=5", "Did you mean 'cv.folds'"),
        ("experiments.test_size=25", "experiments.test_size cannot be 25: it must be less than 1"),
        ("experiments.regular=1000000000", "experiments.regular cannot be"),
        ("experiments.regular=true", "experiments.regular cannot be 'true'"),
        ("model.l1_ratio=[0.5, 0]", "model.l1_ratio cannot be 0"),
        ("model.alphas=[nan]", "model.alphas cannot be nan"),
        ("model=l1l2", "model is a section"),
        ("cv.folds", "SECTION.KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(assignment, message):
    with pytest.raises(InputError, match=message):
        load_settings(assignments=[assignment])


def test_a_data_file_given_as_the_config_is_explained(tmp_path):
    (tmp_path / "x.csv").write_text("sample,a\nS1,2\n")
    with pytest.raises(InputError, match="goes after --data"):
        load_settings(str(tmp_path / "x.csv"))


def test_stored_settings_keep_no_secret():
    stored = storable(load_settings(data="https://me:secret@host/x.csv?signature=secret"))
    assert stored["data"]["path"] == "https://host/x.csv"


def test_stored_settings_read_back_the_same():
    assert Settings.model_validate(storable(Settings())) == Settings()


def test_a_url_among_a_models_parameters_loses_its_secret_too():
    stored = storable(load_settings(assignments=['model.grid={source=["https://me:secret@host/a"]}']))
    assert stored["model"]["grid"] == {"source": ["https://host/a"]}
