"""What a session's job is given: the user's own command again, and the small files that it names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from palladio_ray.config import Settings
from palladio_ray.config.data import FILE_KEYS
from palladio_ray.execution.jobs import command_line
from palladio_ray.execution.own_code import own_files
from palladio_ray.filesystem import Folder, file_name, in_store, open_file
from palladio_ray.models import CustomCode
from palladio_ray.session.inputs import config_text, input_names, model_source
from palladio_ray.session.steps import RunOptions
from palladio_ray.store.manifest import PLACES


@dataclass(frozen=True)
class Submission:
    """What the user typed."""

    config: str | None
    assignments: Sequence[str]
    options: RunOptions
    wait: bool = True


class Job:
    """`run` if the job is to read the data, else `resume`, which finds it in the session."""

    def __init__(
        self,
        folder: Folder,
        request: Submission,
        settings: Settings,
        custom: CustomCode | None,
        *,
        reads: bool,
    ) -> None:
        self.folder, self.request, self.settings = folder, request, settings
        self.files: dict[str, bytes] = {}
        self.arguments = ["run", "--out", folder.url] if reads else ["resume", folder.url]
        self._names = input_names(settings, request.config)
        if request.config:
            config = self._enclose(self._names[request.config], config_text(request.config).encode())
            self.arguments += [config] if reads else ["--config", config]
        typed = (text for text in request.assignments if text.partition("=")[0].strip() not in PLACES)
        self.arguments += [f"--set={text}" for text in typed]
        if reads:
            self._add_data()
        if custom:
            self._add_code(custom)
        self.arguments += ["--ray", "auto"] + ["--no-report"] * (not request.options.report)
        self.arguments += ["--mix-code"] * request.options.mix_code
        command_line(self.arguments)  # refuses a secret before anything is staged

    def _add_data(self) -> None:
        for key in FILE_KEYS:
            if url := getattr(self.settings.data, key):
                if not in_store(url, self.folder):
                    with open_file(url) as file:
                        url = self._enclose(self._names[url], file.read())
                self._set(f"data.{key}", url)

    def _add_code(self, custom: CustomCode) -> None:
        self.files |= own_files(model_source(self.settings, custom))
        if custom.source is not None:
            name = file_name(str(self.settings.model.file))
            self._set("model.file", self._enclose(f"model/{name}", custom.source.encode()))

    def _enclose(self, name: str, content: bytes) -> str:
        name = f"job-files/{name}"  # no module can be named so
        self.files[name] = content
        return name

    def _set(self, key: str, path: str) -> None:
        self.arguments.append(f"--set={key}={json.dumps(path, ensure_ascii=False)}")
