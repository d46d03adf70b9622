"""The [model] and [preprocess] sections."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from palladio_ray.config.section import Fraction, Positive, Section, Several

CUSTOM = "sklearn"


class ModelSettings(Section):
    name: str = "elastic_net"
    class_weight: Literal["balanced", "none"] = "balanced"
    max_features: int | None = Field(default=None, ge=1)  # of any built-in model

    # elastic_net, and the selecting stage of l1l2
    l1_ratio: Several[Annotated[float, Field(gt=0, le=1)]] = Field(
        default=(0.5,), min_length=1, max_length=100
    )
    n_alphas: int = Field(default=30, ge=1, le=1000)
    alphas: Several[Positive] = Field(default=(), max_length=1000)
    alpha_min_ratio: Fraction = 0.01
    patience: int = Field(default=4, ge=0, le=1000)
    inner_tolerance: float = Field(default=3e-5, ge=0, le=1e-3)  # not of l1l2

    # l1l2
    ridge: Several[Positive] = Field(default=(0.001, 0.01, 0.1, 1.0, 10.0), min_length=1, max_length=100)

    # svm_rfe
    C: Several[Positive] = Field(default=(0.001, 0.01, 0.1, 1.0), min_length=1, max_length=100)
    sizes: Several[Annotated[int, Field(ge=1)]] = Field(
        default=(10, 20, 50, 100, 200), min_length=1, max_length=1000
    )
    step: Annotated[int, Field(ge=1)] | Fraction = 0.1

    # sklearn
    estimator: str | None = None
    file: str | None = None
    function: str = "make_estimator"
    params: dict[str, JsonValue] = Field(default_factory=dict)
    grid: dict[str, Annotated[Several[JsonValue], Field(min_length=1)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.estimator and self.file:
            raise ValueError("give either estimator or file, not both")
        if not self.file and self.function != ModelSettings.model_fields["function"].default:
            raise ValueError("function names a function in model.file, which is not set")
        return self


Transform = Literal["auto", "none", "log", "log_cpm", "log_offset", "rarefy", "clr"]
Amount = Positive | Literal["auto"] | None  # None where the transform has no use for it
Base = Annotated[float, Field(gt=1, le=100)] | Literal["auto"] | None  # None where the values are raw
Imputation = Literal["auto", "median", "low"]

# These take one value for all blocks, or a table with a value for each.
BY_BLOCK = ("transform", "offset", "depth", "impute", "log_base")


class PreprocessSettings(Section):
    transform: Transform | dict[str, Transform] = "auto"
    offset: Amount | dict[str, Amount] = "auto"
    depth: Amount | dict[str, Amount] = "auto"
    log_base: Base | dict[str, Base] = "auto"
    as_given: Literal["auto"] | Several[str] = "auto"
    impute: Imputation | dict[str, Imputation] = "auto"
    batches: Literal["keep", "remove"] = "keep"
    prevalence: float = Field(default=0, ge=0, le=1)
    scale: Literal["standardise", "centre", "none"] = "standardise"
    filter: Literal["none", "variance", "univariate"] = "none"
    keep: int = Field(default=1000, ge=1)

    def of(self, key: str, block: str) -> Any:
        value = getattr(self, key)
        return value.get(block) if isinstance(value, dict) else value


def with_custom_defaults(values: Any) -> Any:
    """Unvalidated settings, in which a user's own estimator is neither scaled nor weighted unless asked."""
    model = values.get("model") if isinstance(values, Mapping) else None
    if not isinstance(model, Mapping):
        return values
    if model.get("name", CUSTOM if model.get("estimator") or model.get("file") else None) != CUSTOM:
        return values
    preprocess = values.get("preprocess", {})
    return {
        **values,
        "model": {"name": CUSTOM, "class_weight": "none", **model},
        "preprocess": {"scale": "none", **preprocess} if isinstance(preprocess, Mapping) else preprocess,
    }
