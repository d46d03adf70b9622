"""The public omics data sets beside the checkout."""

from pathlib import Path

from benchmarks.harness import OMICS
from palladio_ray.config.data import DataSettings
from palladio_ray.data import load_dataset
from palladio_ray.dataset import Dataset


def files(name: str) -> tuple[Path, Path]:
    """The data and the labels."""
    return OMICS / name / ("gedm.csv" if name == "golub" else "data.csv.gz"), OMICS / name / "labels.csv"


def omics(name: str, **keys: str) -> Dataset | None:
    """None where the files are absent."""
    data, labels = files(name)
    return load_dataset(DataSettings(path=str(data), labels=str(labels), **keys)) if data.exists() else None
