"""Transforms that read one sample at a time, so that the whole matrix can take them without a leak."""

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.model import PreprocessSettings
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError, examples


def transform(X: Floats, features: Variables, preprocess: PreprocessSettings) -> Floats:
    """log is log2(1 + x); log_cpm first scales each sample's features to a sum of one million.

    Nominal features, the covariates (the columns after the features') and missing values stay as they are.
    """
    if preprocess.transform == "none":
        return X
    result = X.copy()
    values, numeric = result[:, : features.n_columns], ~features.nominal
    negative = (values < 0).any(axis=0)
    if negative.any():
        names = examples(features.names[owner] for owner in features.owner[negative])
        raise InputError(
            f"preprocess.transform = {preprocess.transform!r} needs counts or intensities, but there are "
            f'negative values in {names}. If the data are already on a log scale, set it to "none".'
        )
    for sample in values:
        counts = sample[numeric]
        if preprocess.transform == "log_cpm" and (total := np.nansum(counts)) > 0:
            counts = counts / total * 1e6
        sample[numeric] = np.log1p(counts) / np.log(2)
    return result
