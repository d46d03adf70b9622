"""What all sections of the settings share."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

T = TypeVar("T")


def _several(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # an array, or a data frame's columns
    return value if isinstance(value, list | tuple) else (value,)


# One value, or a list of them to search or use together.
Several = Annotated[tuple[T, ...], BeforeValidator(_several)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _truth_is_a_word(cls, value: Any) -> Any:
        """`permutation = true` does not mean one experiment, and `positive = true` names a class."""
        return str(value).lower() if isinstance(value, bool) else value
