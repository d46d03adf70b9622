import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.store.parts import list_parts
from palladio_ray.store.results import DamagedPartError, read_results, write_part
from palladio_ray.store.snapshot import Snapshot, write_snapshot
from tests.support.studies import experiments_of, planted

KEY = "0123456789"


@pytest.fixture(scope="module")
def results():
    experiments = experiments_of(*planted())
    return [experiments.run("regular", number) for number in range(12)]


@given(spans=st.lists(st.tuples(st.integers(0, 11), st.integers(1, 6)), min_size=1, max_size=6))
def test_overlapping_parts_give_each_result_once_and_in_order(results, tmp_path_factory, spans):
    folder = Folder(tmp_path_factory.mktemp("parts"))
    for start, length in spans:
        write_part(folder, KEY, "regular", results[start : start + length])
    rows = [
        row
        for block in read_results(folder, list_parts(folder, KEY), "regular", None)
        for row in block.rows.to_pylist()
    ]
    numbers = sorted({number for start, length in spans for number in range(12)[start : start + length]})
    assert [row["number"] for row in rows] == numbers
    for row in rows:
        assert row["weights"] == results[row["number"]].selection.weights.ravel().tolist()
        assert row["test"] == results[row["number"]].test.tolist()


def test_a_flipped_bit_is_noticed(results, tmp_path):
    folder = Folder(tmp_path)
    write_part(folder, KEY, "regular", results)
    (path,) = (tmp_path / "results").iterdir()
    content = bytearray(path.read_bytes())
    content[content.index(results[3].search.scores[5:6].tobytes()[:4])] ^= 1
    path.write_bytes(content)
    with pytest.raises(DamagedPartError):
        list(read_results(folder, list_parts(folder, KEY), "regular", None))


def test_a_snapshot_gives_the_data_set_back_or_says_that_it_is_damaged(tmp_path):
    X, y = planted("regression")
    X[3, 4] = np.nan
    dataset = experiments_of(X, y, groups=np.arange(48) // 2, data={"covariates": ["x0"]}).dataset
    write_snapshot(Folder(tmp_path), dataset)
    snapshot = Snapshot(Folder(tmp_path))
    assert snapshot.dataset(dataset.fingerprint).features == dataset.features
    assert snapshot.n_missing == 1
    np.testing.assert_array_equal(np.load(tmp_path / "dataset/matrix.npy"), dataset.X)
    np.save(tmp_path / "dataset/matrix.npy", dataset.X + 1)
    with pytest.raises(PalladioError, match="damaged"):
        snapshot.dataset(dataset.fingerprint)
