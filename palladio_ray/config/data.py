"""The [data] section: which files to read, and what their columns mean."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, ValidationError, field_validator, model_validator

from palladio_ray.config.section import Section, Several

# The keys that name files. They are resolved against the config file, and copied into the session.
FILE_KEYS = ("path", "labels", "metadata")
# The keys that say how a file is written, which one block may have otherwise than the rest.
BLOCK_KEYS = (
    *("samples_on", "id_column", "feature_label", "keep", "ignore", "nominal", "missing"),
    *("sheet", "layer", "delimiter", "decimal", "header", "encoding", "long"),
)
BLOCK_NAME = re.compile(r"\w[\w +-]*")

# `positive = true` names the class "true".
ClassName = Annotated[str, BeforeValidator(lambda name: str(name).lower() if type(name) is bool else name)]


class LongSettings(Section):
    """A table with a row for each measurement. A column that is not named here is known by its name."""

    sample: str | None = None
    feature: str | None = None
    value: str | None = None
    repeats: Literal["mean"] | None = None
    absent: Literal["missing", "zero"] | None = None


# In data.groups and data.strata: between several columns; for samples found alike; for an array in Python.
JOINER, REPLICATES, GIVEN = " + ", "(replicates)", "(given)"
ColumnNames = Annotated[
    str,
    BeforeValidator(lambda own: JOINER.join(map(str, own)) or None if isinstance(own, list | tuple) else own),
]


class DataSettings(Section):
    path: str | dict[str, str] | None = None  # one file, or one for each block
    labels: str | None = None
    metadata: str | None = None

    target: str | None = None
    time: str | None = None
    event: str | None = None
    task: Literal["auto", "binary", "multiclass", "regression", "survival"] = "auto"
    positive: ClassName | None = None
    classes: Several[ClassName] = ()
    drop_classes: Several[ClassName] = ()
    groups: ColumnNames | None = "auto"
    strata: ColumnNames | None = "auto"
    pool: ColumnNames = "auto"
    min_cells: Annotated[int, Field(ge=1)] = 1
    covariates: Several[str] = ()
    curves: Literal["auto", "none"] | dict[str, Annotated[int, Field(ge=1, le=100)]] = "auto"

    samples_on: Literal["auto", "rows", "columns"] = "auto"
    id_column: str | None = None
    feature_label: str | None = None
    labels_id_column: str | None = None
    samples: Several[str] = ()
    overlap: bool = False
    keep: Several[str] = ()
    ignore: Several[str] = ()
    outcome_copies: Literal["ranked", "linear"] = "ranked"
    nominal: Several[str] = ()
    missing: Several[str] = ()

    sheet: str | None = None
    labels_sheet: str | None = None
    layer: str | None = None
    delimiter: Literal["auto", ",", ";", "\t", "|", " "] = "auto"
    decimal: Literal["auto", ".", ","] = "auto"
    header: bool | None = None
    encoding: str | None = None
    long: LongSettings | Literal["auto", "none"] = "auto"

    blocks: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)

    @field_validator("path", mode="before")
    @classmethod
    def _named_files(cls, path: Any) -> Any:
        if isinstance(path, list):
            raise ValueError('give each file a name, as in {rna = "rna.csv", protein = "protein.csv"}')
        if isinstance(path, dict):
            if not path or not all(isinstance(url, str) for url in path.values()):
                raise ValueError('each block needs a file, as in {rna = "rna.csv", protein = "protein.csv"}')
            for name in path:
                if not BLOCK_NAME.fullmatch(str(name)):
                    raise ValueError(f"{name!r} cannot name a block: use letters, digits, spaces, _, + and -")
        return path

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError('name an encoding such as "utf-8", "cp1253" or "shift_jis"') from None
        return name

    @field_validator("long", mode="before")
    @classmethod
    def _columns_of_long(cls, long: Any) -> Any:
        if isinstance(long, dict):
            if others := long.keys() - LongSettings.model_fields.keys():
                raise ValueError(
                    f"there is no key {min(others)}, only {', '.join(LongSettings.model_fields)}"
                )
        elif not isinstance(long, LongSettings) and long not in ("auto", "none"):
            raise ValueError(
                'give "none", or columns as in {sample = "id", feature = "gene", value = "count"}'
            )
        return long

    @model_validator(mode="after")
    def _keys_of_blocks(self) -> Self:
        for name, keys in self.blocks.items():
            if others := [key for key in keys if key not in BLOCK_KEYS]:
                raise ValueError(f"blocks.{name} cannot set {others[0]}, only {', '.join(BLOCK_KEYS)}")
            try:
                self.of_block(name)
            except ValidationError as error:
                problem = error.errors()[0]
                raise ValueError(f"blocks.{name}.{problem['loc'][0]}: {problem['msg']}") from None
        return self

    @property
    def design_columns(self) -> set[str]:
        """The columns that data.groups and data.strata name."""
        named = [value for value in (self.groups, self.strata) if value and value not in ("auto", "none")]
        return {name for value in named for name in (value, *value.split(JOINER))}

    @property
    def locating(self) -> "DataSettings":
        """For finding the table, and the side of it, that has the outcome: a time serves as a target."""
        name = self.target or self.time or self.event
        return self if name == self.target else self.model_copy(update={"target": name})

    @property
    def pool_columns(self) -> list[str]:
        return [] if self.pool in ("auto", "none") else self.pool.split(JOINER)

    @property
    def paths(self) -> dict[str, str]:
        """By block. A file that is given plainly has the name ""."""
        return self.path if isinstance(self.path, dict) else {} if self.path is None else {"": self.path}

    def of_block(self, name: str) -> "DataSettings":
        """The settings by which one block is read."""
        if not name:
            return self
        shared = self.model_dump(exclude_unset=True, exclude={"blocks"})
        return self.model_validate(shared | self.blocks.get(name, {}) | {"path": self.paths.get(name)})
