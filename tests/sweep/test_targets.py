"""Which columns become a sweep's outcomes, and that each has the data that it would have alone."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from palladio_ray.config import validate
from palladio_ray.data.study import load_dataset
from palladio_ray.errors import InputError
from palladio_ray.session.sweep.steps import source_of_arrays, source_of_files
from palladio_ray.store.sweep import folder_name
from tests.support.sweeps import screen


@pytest.fixture
def X():
    return screen()[0]


@pytest.fixture
def Y(X):
    rng = np.random.default_rng(1)
    return pd.DataFrame(rng.normal(size=(len(X), 3)).round(3), X.index, ["a [µM]", "b [µM]", "NM"])


@pytest.fixture
def files(tmp_path):
    def write(**frames):
        for key, frame in frames.items():
            frame.to_csv(tmp_path / f"{key}.csv")
        return {key: str(tmp_path / f"{key}.csv") for key in frames}

    return write


def source_of(data, **sweep):
    return source_of_files(validate({"data": data, "sweep": sweep}))


def assert_as_alone(source, data):
    for target in source.targets or [None]:
        for level in source.levels or [None]:
            alone = load_dataset(validate({"data": data | source.data_keys(target, level)}).data)
            assert source.dataset(target, level).fingerprint == alone.fingerprint


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("turned", [None, "path", "labels"])
def test_ids_that_a_pattern_catches_still_join_the_files(numbered, turned, X, Y, files):
    X.index = Y.index = pd.Index(np.arange(48) * 37 + 900 if numbered else X.index, name="cell_line")
    frames = {"path": X, "labels": Y.sample(frac=1, random_state=0)}
    data = files(**{key: own.T.rename_axis("what") if key == turned else own for key, own in frames.items()})
    source = source_of(data, targets=["*"])
    assert source.targets == tuple(Y)
    assert np.array_equal(source.dataset("NM", None).outcome.values, Y["NM"])
    assert_as_alone(source, data)


def test_whole_numbers_that_join_nothing_are_an_outcome(X, Y):
    Y = Y.reset_index(drop=True).assign(**{"a [µM]": np.arange(48)[::-1] * 3})
    for targets in ("*", Y.columns):
        source = source_of_arrays(X.to_numpy(), Y, None, None, validate({"sweep": {"targets": targets}}))
        assert source.targets == tuple(Y)


def test_brackets_that_the_names_have_are_meant_as_they_stand(X, Y, files):
    data = files(path=X, labels=Y)
    assert source_of(data, targets=["*[µM]"]).targets == ("a [µM]", "b [µM]")
    assert source_of(data, targets=["[aN]*"]).targets == ("a [µM]", "NM")


def test_a_pattern_does_not_slip_onto_the_features(X, Y, files):
    with pytest.raises(InputError, match=r"'g1\*' fits no column of labels.csv, only features"):
        source_of(files(path=X, labels=Y), targets=["g1*"])
    assert source_of(files(path=X, labels=Y), targets=["g1"]).targets == ("g1",)
    with pytest.raises(InputError, match="leaves it no feature"):
        source_of(files(path=X.join(Y)), targets=["*"])


def test_a_gene_that_only_shares_an_outcomes_name_stays_a_feature(X, Y, files):
    Y.columns = ["g0", "g1", "g2"]
    data = files(path=X, labels=Y)
    assert_as_alone(source_of(data, targets=["g*"]), data)
    Y["g1"], Y["g2"] = np.exp(-X["g1"]).round(1), np.where(X["g2"] > 0, "high", "low")
    source = source_of(files(path=X, labels=Y), targets=["g*"])
    assert set(X) - set(source.dataset("g1", None).features.names) == {"g1", "g2"}
    assert "('g1', 'g2') are features of no session" in source.notes[-1]


def test_ignored_outcomes_can_be_swept_one_after_another(X, Y, files):
    data = files(path=X.join(Y)) | {"ignore": ["*M*"]}
    one, more = (source_of(data, targets=own).whole() for own in (["NM"], ["*[µM]", "NM"]))
    assert one.fingerprint == more.fingerprint
    assert one.features.names == tuple(X)


def test_data_samples_holds_within_each_subset(X, Y, files):
    Y["tissue"], Y["sex"] = np.tile(["lung", "skin", "eye"], 16), np.repeat(["F", "M"], 24)
    data = files(path=X, labels=Y) | {"target": "NM", "samples": ["sex=F", "tissue=lung", "tissue=skin"]}
    source = source_of(data, by="tissue")
    assert list(source.levels) == ["lung", "skin"]
    assert source.dataset(None, "lung").samples == tuple(X.index[:24:3])
    assert_as_alone(source, data)
    with pytest.raises(InputError, match="no sample fits all"):
        source_of(data | {"samples": ["sex=F", "S40"]}, by="tissue")


@pytest.fixture
def atlas(tmp_path):
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"mito": rng.random(960), "donor": np.repeat([f"d{n}" for n in range(12)], 80)})
    obs["disease"], obs["cell_type"] = np.repeat(["case", "control"], 480), np.tile(["B", "T"], 480)
    obs["phase"] = np.tile(["G1", "G1", "S", "S"], 240)
    counts = sparse.csr_matrix(rng.poisson(1, (960, 20)).astype(np.float32))
    anndata.AnnData(counts, obs.rename(index="c{}".format)).write_h5ad(tmp_path / "atlas.h5ad")
    return {"path": str(tmp_path / "atlas.h5ad")}


def test_cells_are_pooled_whichever_column_comes_first(atlas):
    source = source_of(atlas, targets=["*"])
    assert (source.targets, len(source.joined.ids)) == (("disease",), 12)
    assert_as_alone(source, atlas)
    with pytest.raises(InputError, match="'mito' cannot be predicted for the samples of the other"):
        source_of(atlas, targets=["mito", "disease"])


def test_an_anndata_in_memory_is_refused_with_the_remedy(atlas):
    with pytest.raises(InputError, match=r"X is an AnnData. Save it with write_h5ad"):
        source_of_arrays(anndata.read_h5ad(atlas["path"]), "disease", None, None, validate({}))


def test_a_session_records_all_that_picked_its_cells(atlas):
    data = atlas | {"target": "disease", "samples": ["phase=G1"]}
    source = source_of(data, by="cell_type")
    assert source.data_keys(None, "T")["samples"] == ["phase=G1", "cell_type=T"]
    assert_as_alone(source, data)


def test_a_folder_is_named_in_its_outcomes_own_script():
    names = ["5-FU (µM)", "顺铂", "Доксорубицин", "доксорубицин", "../x", "%", "药" * 99]
    taken = set()
    assert [folder_name([name], taken) for name in names] == [
        *("5-FU_µM", "顺铂", "Доксорубицин", "доксорубицин_2", "x", "_", "药" * 20)
    ]
