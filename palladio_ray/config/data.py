"""The [data] section: which files to read, and what their columns mean."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from palladio_ray.config.section import Section, Several

# The keys that name files. They are resolved against the config file, and copied into the session.
FILE_KEYS = ("path", "labels", "metadata")

# `positive = true` names the class "true".
ClassName = Annotated[str, BeforeValidator(lambda name: str(name).lower() if type(name) is bool else name)]


class DataSettings(Section):
    path: str | None = None
    labels: str | None = None
    metadata: str | None = None

    target: str | None = None
    task: Literal["auto", "binary", "multiclass", "regression"] = "auto"
    positive: ClassName | None = None
    classes: Several[ClassName] = ()
    drop_classes: Several[ClassName] = ()
    groups: str | None = None
    strata: str | None = None
    covariates: Several[str] = ()

    samples_on: Literal["auto", "rows", "columns"] = "auto"
    id_column: str | None = None
    labels_id_column: str | None = None
    keep: Several[str] = ()
    ignore: Several[str] = ()
    nominal: Several[str] = ()
    missing: Several[str] = ()

    sheet: str | None = None
    labels_sheet: str | None = None
    layer: str | None = None
    delimiter: Literal["auto", ",", ";", "\t", "|", " "] = "auto"
    decimal: Literal["auto", ".", ","] = "auto"
    header: bool | None = None
