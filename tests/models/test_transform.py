import numpy as np
import pytest

from palladio_ray.config.model import PreprocessSettings
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError
from palladio_ray.preprocessing.transforms import transform

FEATURES = Variables(("a", "sex", "b"), {"sex": ("f", "m")})
X = np.array([[1, 0, 1, 3, -5], [np.nan, 1, 0, 7, 2], [0, 1, 0, 0, 9]])


def transformed(name, values=X):
    return transform(values, FEATURES, PreprocessSettings(transform=name))


def test_none_makes_no_copy():
    assert transformed("none") is X


@pytest.mark.parametrize(
    ("name", "counts"),
    [("log", [[1, 3], [np.nan, 7], [0, 0]]), ("log_cpm", [[25e4, 75e4], [np.nan, 1e6], [0, 0]])],
)
def test_only_numeric_features_change_and_each_sample_by_itself(name, counts):
    result = transformed(name)
    np.testing.assert_allclose(result[:, [0, 3]], np.log2(1 + np.array(counts)))
    assert np.array_equal(result[:, [1, 2, 4]], X[:, [1, 2, 4]])
    assert np.array_equal(transformed(name, X[:1]), result[:1])
    assert X[0, 3] == 3


def test_negative_values_are_named():
    with pytest.raises(InputError, match=r"negative values in 'b'\."):
        transformed("log", X - [0, 0, 0, 1, 0])
