"""Logged tables, backgrounds and small panels, in which the cases were sequenced or loaded more."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import palladio_ray
from palladio_ray.errors import InputError
from tests.preprocessing.test_depth import Y, accuracy, sparse, tpm
from tests.support.assays import censored, closed, counts, intensities
from tests.support.studies import experiments_of

MORE = 1 + 0.8 * Y[:, None]


def loaded(rng, p=400):
    return intensities(rng, p=p, loading=0.2) * MORE


LOGGED = {
    "cpm": lambda rng: np.log2(1 + closed(sparse(rng), 1e6)).round(4),
    "voom": lambda rng: np.log2(closed(0.5 + sparse(rng), 1e6)),
    "tpm": lambda rng: np.log2(1 + tpm(rng)).round(2),
    "intensities": lambda rng: np.log2(loaded(rng)),
    "intensities with gaps": lambda rng: np.log10(censored(loaded(rng))),
    "intensities with zeros": lambda rng: np.log2(1 + np.nan_to_num(censored(loaded(rng)))),
}
PANELS = {
    "counts": lambda rng: counts(rng, p=6, level=6, depth=MORE[:, 0]),
    "intensities": lambda rng: loaded(rng, 30),
    "logs": lambda rng: np.log2(loaded(rng, 30)),
    "centred": lambda rng: (X := np.log2(loaded(rng))) - X.mean(axis=0),
    "centred panel": lambda rng: (X := np.log2(loaded(rng, 30))) - X.mean(axis=0),
    "less a background": lambda rng: (loaded(rng) / 2e4 + rng.normal(0, 60, (60, 400))).round(),
}


@pytest.mark.parametrize("name", LOGGED)
def test_logarithms_do_not_tell_the_deeper_cases(name):
    assert np.mean([accuracy(LOGGED[name](np.random.default_rng(seed))) for seed in range(8)]) < 0.58


@pytest.mark.parametrize("log", [np.log2, np.log, np.log10])
def test_log_cpm_gives_the_very_values_that_its_counts_do(log):
    X = sparse(np.random.default_rng(0))
    logged = experiments_of(log(1 + closed(X, 1e6)).round(5), Y)
    assert np.array_equal(logged.dataset.X, experiments_of(X, Y).dataset.X)


def test_uneven_logarithms_are_centred():
    X = np.log2(loaded(np.random.default_rng(0))).round(1)
    assert np.allclose(experiments_of(X, Y).dataset.X, X - X.mean(axis=1, keepdims=True), atol=0.02)


def test_a_stated_transform_gets_the_values_as_they_are():
    X = LOGGED["cpm"](np.random.default_rng(0))
    assert np.array_equal(experiments_of(X, Y, preprocess={"transform": "none"}).dataset.X, X)
    with pytest.raises(InputError, match=r"logarithms of counts.*Set preprocess\.transform"):
        experiments_of(X, Y, model={"name": "sklearn"})


def test_clinical_columns_among_logarithms_stay_as_given():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(LOGGED["voom"](rng)).assign(bmi=rng.normal(25, 3, 60), pulse=rng.normal(70, 9, 60))
    chosen = experiments_of(X.rename(columns=str), Y).settings.preprocess
    assert (chosen.transform, chosen.log_base, chosen.as_given) == ("rarefy", 2, ("bmi", "pulse"))


def test_a_new_sample_is_taken_back_from_logarithms_too(tmp_path):
    rng = np.random.default_rng(0)
    X = np.log2(loaded(rng)) + 2 * np.outer(Y, np.arange(400) < 8)
    few = {"regular": 4, "permutation": 0, "panels": False, "learning": False}
    session = palladio_ray.run(
        X,
        Y,
        out=tmp_path / "s",
        report=False,
        workers=1,
        experiments=few,
        significance={"relabellings": 19, "splits": 1, "decoys": 0},
    )
    assert session.summary["significant"]
    usual, fainter = (session.predict(own).to_pandas().select_dtypes(float) for own in (X, X - 1))
    assert usual.shape[1]
    assert np.allclose(usual, fainter, atol=0.01)
    with pytest.raises(InputError, match="must be logarithms"):
        session.predict(2**X)


@pytest.mark.parametrize("name", PANELS)
def test_a_level_that_may_be_biology_is_asked_about(name):
    scores = []
    for seed in range(4):
        X = PANELS[name](np.random.default_rng(seed))
        with pytest.raises(InputError, match=r"goes with the outcome.*preprocess\.transform") as stop:
            experiments_of(X, Y)
        named = {"transform": "clr", "log_base": 2, "impute": "low"}
        remedy = {key: value for key, value in named.items() if f"preprocess.{key}" in str(stop.value)}
        bench = experiments_of(X.clip(0) if "negative" in str(stop.value) else X, Y, preprocess=remedy)
        results = [bench.run("regular", number) for number in range(4)]
        scores += [own.actual == own.prediction.predicted for own in results]
        assert experiments_of(X, np.arange(60) // 2 % 2).settings.preprocess.log_base is None
    assert np.mean(scores) < 0.6


@pytest.mark.parametrize("scaled", [False, True])
def test_counts_on_a_background_are_asked_about_unless_the_design_allows_for_the_depth(scaled):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(counts(rng, depth=MORE[:, 0]) + rng.poisson(20, (60, 400))).add_prefix("g")
    X["g7"], total = np.nan, X.sum(axis=1)
    X = X.div(total / 1e5, axis=0) if scaled else X
    with pytest.raises(InputError, match=r"background.*data\.covariates"):
        experiments_of(X, Y)
    experiments = experiments_of(X.assign(total=total), Y, data={"covariates": ["total"]})
    assert experiments.dataset.covariates.names == ("total",)


@pytest.mark.parametrize("base", [None, 2])
def test_tpm_whose_depth_tells_the_outcome_is_asked_about(base):
    X = tpm(np.random.default_rng(0), deeper=3)
    X = np.log2(1 + X) if base else X
    with pytest.raises(InputError, match=r'give the counts.*"log_offset"') as stop:
        experiments_of(X, Y)
    assert ("log_base = 2" in str(stop.value)) == bool(base)
    stated = experiments_of(X, Y, preprocess={"transform": "log_offset"} | ({"log_base": 2} if base else {}))
    assert stated.settings.preprocess == experiments_of(X, np.arange(60) // 2 % 2).settings.preprocess


def test_the_offset_still_hides_most_of_a_depth_that_is_asked_about():
    tables = [tpm(np.random.default_rng(seed), deeper=3) for seed in range(8)]
    stated = {"transform": "log_offset"}
    assert np.mean([accuracy(X, preprocess=stated) for X in tables]) < 0.58
    logged = [np.log2(1 + X).round(2) for X in tables]
    assert np.mean([accuracy(X, preprocess=stated | {"log_base": 2}) for X in logged]) < 0.58


def test_the_depth_of_several_classes_together_is_asked_about():
    y = np.arange(60) % 6
    with pytest.raises(InputError, match="give the counts"):
        experiments_of(tpm(np.random.default_rng(0), deeper=5), y)


def test_proteins_that_were_filtered_by_missing_values_lie_on_no_background():
    X = censored(loaded(np.random.default_rng(0), 600), 0.3)
    chosen = experiments_of(X[:, np.isnan(X).mean(axis=0) <= 0.3], Y).settings.preprocess
    assert (chosen.transform, chosen.impute) == ("clr", "low")


def test_the_remedy_for_one_block_leaves_the_others_alone():
    rng = np.random.default_rng(0)
    X = {"rna": np.log2(1 + tpm(rng, deeper=3)), "protein": intensities(rng)}
    with pytest.raises(InputError, match=r"In 'rna'.*\{ rna = VALUE, protein = \"auto\" \}"):
        experiments_of(X, Y)
    stated = {
        key: {"rna": own, "protein": "auto"} for key, own in (("transform", "log_offset"), ("log_base", 2))
    }
    assert experiments_of(X, Y, preprocess=stated).settings.preprocess.log_base == {"rna": 2, "protein": None}


def test_a_level_that_the_batches_explain_is_left_to_the_shuffles():
    rng = np.random.default_rng(0)
    batch = np.where(rng.random(60) < 0.85, Y, 1 - Y)
    X = pd.DataFrame(intensities(rng, p=30) * (1 + batch[:, None])).add_prefix("g")
    assert experiments_of(X.assign(batch=batch), Y).settings.preprocess.transform == "log_offset"


@pytest.mark.parametrize(
    "load", [datasets.load_breast_cancer, datasets.load_wine, datasets.load_iris, datasets.load_diabetes]
)
def test_features_that_rise_by_different_amounts_are_no_loading(load):
    X, y = load(return_X_y=True)
    for table in X, (X - X.mean(axis=0)) / X.std(axis=0):
        assert experiments_of(table, y).settings.preprocess.transform in ("none", "log_offset")
