"""The [model] and [preprocess] sections."""

from typing import Annotated, Literal

from pydantic import Field

from palladio_ray.config.section import Fraction, Positive, Section, Several


class ModelSettings(Section):
    name: str = "elastic_net"
    class_weight: Literal["balanced", "none"] = "balanced"
    l1_ratio: Several[Annotated[float, Field(gt=0, le=1)]] = Field((0.5,), min_length=1, max_length=100)
    n_alphas: int = Field(30, ge=1, le=1000)
    alphas: Several[Positive] = Field((), max_length=1000)
    alpha_min_ratio: Fraction = 0.01


class PreprocessSettings(Section):
    transform: Literal["none", "log", "log_cpm"] = "none"
    scale: Literal["standardise", "centre", "none"] = "standardise"
    filter: Literal["none", "variance", "univariate"] = "none"
    keep: int = Field(1000, ge=1)
