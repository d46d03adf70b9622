"""Users' files and arrays into a Dataset."""

from palladio_ray.data.cohort import Cohort, cohort_from_arrays, load_cohort
from palladio_ray.data.formats import read_table
from palladio_ray.data.frames import from_arrays
from palladio_ray.data.inference.checks import count_missing
from palladio_ray.data.study import Study, load_dataset, load_study
from palladio_ray.data.tables.table import Attribute, Table, Text

__all__ = [
    "Attribute",
    "Cohort",
    "Study",
    "Table",
    "Text",
    "cohort_from_arrays",
    "count_missing",
    "from_arrays",
    "load_cohort",
    "load_dataset",
    "load_study",
    "read_table",
]
