"""What a session's job is given: the user's own command again, and the small files that it names."""

from collections.abc import Sequence
from dataclasses import dataclass

from palladio_ray.config import Settings
from palladio_ray.config.data import FILE_KEYS
from palladio_ray.config.load import each_url
from palladio_ray.execution.own_code import own_files
from palladio_ray.execution.packing import Command
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode
from palladio_ray.session.inputs import config_text, model_source
from palladio_ray.session.steps import RunOptions
from palladio_ray.store.manifest import PLACES


@dataclass(frozen=True)
class Submission:
    """What the user typed."""

    config: str | None
    assignments: Sequence[str]
    options: RunOptions
    wait: bool = True


def session_command(
    folder: Folder, request: Submission, settings: Settings, custom: CustomCode | None, *, reads: bool
) -> Command:
    """`run` if the job is to read the data, else `resume`, which finds it in the session."""
    command = Command(folder, *(["run", "--out"] if reads else ["resume"]), folder.url)
    if request.config:
        config = command.enclose(request.config, config_text(request.config).encode())
        command.arguments += [config] if reads else ["--config", config]
    typed = (text for text in request.assignments if _key(text) not in PLACES)
    command.arguments += [f"--set={text}" for text in typed]
    for key in FILE_KEYS if reads else ():
        if place := getattr(settings.data, key):
            command.set(f"data.{key}", each_url(place, command.reachable))
    if custom:
        command.files |= own_files(model_source(settings, custom))
        if custom.source is not None:
            command.set("model.file", command.enclose(str(settings.model.file), custom.source.encode()))
    command.arguments += ["--ray", "auto"] + ["--no-report"] * (not request.options.report)
    command.arguments += ["--mix-code"] * request.options.mix_code
    command.line()  # refuses a secret before anything is staged
    return command


def _key(assignment: str) -> str:
    """SECTION.KEY, also of data.path.rna=FILE."""
    return ".".join(assignment.partition("=")[0].strip().split(".")[:2])
