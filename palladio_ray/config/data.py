"""The [data] section: which files to read, and what their columns mean."""

from typing import Literal

from palladio_ray.config.section import Section, Several

# The keys that name files. They are resolved against the config file, and copied into the session.
FILE_KEYS = ("path", "labels", "metadata")


class DataSettings(Section):
    path: str | None = None
    labels: str | None = None
    metadata: str | None = None
    target: str | None = None
    task: Literal["auto", "binary", "multiclass", "regression"] = "auto"
    positive: str | None = None
    classes: Several[str] = ()
    drop_classes: Several[str] = ()
    groups: str | None = None
    strata: str | None = None
    covariates: Several[str] = ()
    samples_on: Literal["auto", "rows", "columns"] = "auto"
