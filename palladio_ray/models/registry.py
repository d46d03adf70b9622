"""From a model's name to the model, with the settings checked against what it can do."""

from pkgutil import resolve_name

from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM, ModelSettings
from palladio_ray.errors import InputError, examples, suggest
from palladio_ray.models.base import Model
from palladio_ray.models.custom.code import CustomCode
from palladio_ray.outcomes import OUTCOMES, Outcome
from palladio_ray.wording import count

# A class takes the Settings. It lists its own [model] keys as `keys`, and may limit its `tasks`.
MODELS = {
    "elastic_net": "palladio_ray.models.elastic_net:ElasticNet",
    "l1l2": "palladio_ray.models.l1l2:L1L2",
    "svm_rfe": "palladio_ray.models.svm_rfe:SvmRfe",
    CUSTOM: "palladio_ray.models.custom.adapter:Adapter",
}


def build_model(settings: Settings, outcome: type[Outcome], custom: CustomCode | None = None) -> Model:
    """The model that the settings name. Only here does `custom`, the user's own code, run."""
    name = settings.model.name
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. {suggest(name, MODELS)}")
    if custom and name != CUSTOM:
        raise InputError(f"model.name is {name!r}, but an estimator is given too. Remove one of them.")
    if name == CUSTOM and not custom:
        raise InputError(
            f"The model {CUSTOM!r} needs an estimator. Set model.estimator to an import path or model.file "
            "to a Python file, or pass `estimator` in Python."
        )
    kind = resolve_name(MODELS[name])
    _check_keys(settings.model, name, kind.keys)
    if outcome.task not in getattr(kind, "tasks", OUTCOMES):
        raise InputError(
            f"The model {name!r} cannot do {outcome.task}. Choose another model.name, or set data.task."
        )
    _check_scoring(settings.cv.scoring, outcome)
    if most := settings.model.max_features:
        from palladio_ray.models.panel import Panel  # which builds its models here

        return Panel(settings, most)
    model: Model = kind(settings, outcome, custom) if custom else kind(settings)
    return model


def keys_by_model(settings: Settings, custom: CustomCode | None) -> dict[str, dict[str, object]]:
    """The [model] section of each model of a sweep: the typed keys, without those that only others read."""
    typed, names = settings.model.model_dump(exclude_unset=True), settings.sweep.models
    if not names:
        return {settings.model.name: typed}
    for name in names:
        if name not in MODELS:
            raise InputError(f"sweep.models: there is no model {name!r}. {suggest(name, MODELS)}")
    if typed.get("name", names[0]) not in names or bool(custom) != (CUSTOM in names):
        raise InputError(
            f"[model] and sweep.models name different models. List each in sweep.models; {CUSTOM!r} stands "
            "for your own estimator, which must then be given."
        )
    reads = {name: set(resolve_name(MODELS[name]).keys) for name in names}
    others = {name: set().union(*reads.values()) - own for name, own in reads.items()}
    return {
        name: {key: value for key, value in typed.items() if key not in others[name]} | {"name": name}
        for name in names
    }


def describe_model(model: ModelSettings, outcome: type[Outcome]) -> str:
    kind: type[Model] = resolve_name(MODELS[model.name])
    limit = f", refitted on its {count(most, 'heaviest feature')}" if (most := model.max_features) else ""
    return kind.describe(model, outcome) + limit


def _check_keys(model: ModelSettings, name: str, keys: tuple[str, ...]) -> None:
    defaults = ModelSettings()
    for key, value in model:
        if key not in ("name", "class_weight", *keys) and value != getattr(defaults, key):
            raise InputError(
                f"model.{key} has no effect on the model {name!r}, which reads {examples(keys, 12)}. "
                "Remove it, or change model.name."
            )


def _check_scoring(scoring: str | None, outcome: type[Outcome]) -> None:
    if scoring is None or scoring in outcome.metrics:
        return
    if any(scoring in other.metrics for other in OUTCOMES.values()):
        raise InputError(
            f"cv.scoring cannot be {scoring!r} when the task is {outcome.task}. "
            f"Choose from {examples(outcome.metrics, 12)}."
        )
    raise InputError(
        f"cv.scoring cannot be {scoring!r}. {suggest(scoring, outcome.metrics)} "
        "Without it, the model uses its own loss."
    )
