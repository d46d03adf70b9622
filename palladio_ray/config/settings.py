"""A session's settings as a whole, and the sections that design its experiments."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from palladio_ray.config.data import DataSettings
from palladio_ray.config.model import ModelSettings, PreprocessSettings, with_custom_defaults
from palladio_ray.config.section import Fraction, Section, Several

FoldMethod = Literal["scv", "dbscv", "dobscv", "msscv"]
MOST_EXPERIMENTS = 1_000_000


class ExperimentSettings(Section):
    regular: int = Field(default=100, ge=1, le=MOST_EXPERIMENTS)
    permutation: int = Field(default=100, ge=0, le=MOST_EXPERIMENTS)
    test_size: Fraction = 0.25
    method: Literal["shuffle", FoldMethod] = "shuffle"
    distance: Literal["heom", "euclidean"] = "heom"
    ties: Literal["negative", "positive"] = "negative"
    panels: Several[Annotated[int, Field(ge=1)]] = Field(default=(1, 2, 3, 5, 10, 20), max_length=100)
    learning: Several[Fraction] = Field(default=(0.25, 0.5, 0.75), max_length=100)
    sites: bool = True

    @field_validator("panels", "learning", mode="wrap")
    @classmethod
    def _ascending(cls, value: Any, checked: Callable[[Any], Any], about: ValidationInfo) -> Any:
        """`true` and `false` turn them on and off, as they do `sites`."""
        if str(value).lower() in ("true", "false"):
            return cls.model_fields[str(about.field_name)].default * (str(value).lower() == "true")
        return tuple(sorted(set(checked(value))))


class SignificanceSettings(Section):
    relabellings: int = Field(default=99, ge=0, le=MOST_EXPERIMENTS)
    splits: int = Field(default=4, ge=1, le=1000)
    level: Fraction = 0.05
    decoys: int = Field(default=20, ge=0, le=10_000)
    visits: Literal["shuffled", "in_order"] = "shuffled"


class CVSettings(Section):
    method: FoldMethod = "scv"
    folds: int = Field(default=5, ge=2, le=1000)
    scoring: str | None = None


class AnalysisSettings(Section):
    threshold: float = Field(default=0.75, gt=0, le=1)
    fdr: Fraction = 0.1
    interval: bool = True
    risks: bool = True


class SweepSettings(Section):
    targets: Several[str] = ()
    by: str | None = None
    models: Several[str] = ()

    @property
    def is_set(self) -> bool:
        return bool(self.targets or self.by or self.models)


class Settings(Section):
    seed: int = Field(default=0, ge=0)
    data: DataSettings = Field(default_factory=DataSettings)
    experiments: ExperimentSettings = Field(default_factory=ExperimentSettings)
    significance: SignificanceSettings = Field(default_factory=SignificanceSettings)
    cv: CVSettings = Field(default_factory=CVSettings)
    preprocess: PreprocessSettings = Field(default_factory=PreprocessSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)
    sweep: SweepSettings = Field(default_factory=SweepSettings)

    @model_validator(mode="before")
    @classmethod
    def _custom_defaults(cls, values: Any) -> Any:
        """Among several models, the user's own gets its defaults when its session is begun."""
        sweep = values.get("sweep") if isinstance(values, dict) else None
        return values if isinstance(sweep, dict) and sweep.get("models") else with_custom_defaults(values)
