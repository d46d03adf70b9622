"""A command packed as a job: its arguments, and the small files that travel with it."""

import shlex

from palladio_ray.config.load import as_toml
from palladio_ray.data.formats import files_of
from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder, file_name, in_store, open_file, public, without_secrets

MOST_SHIPPED_BYTES = 100 * 2**20  # Ray's limit on a job's files


class Command:
    """`palladio-ray ARGUMENTS`, run in a folder that holds `files`, with its results going to `out`."""

    def __init__(self, out: Folder, *arguments: str) -> None:
        self.out, self.arguments = out, list(arguments)
        self.files: dict[str, bytes] = {}
        self._names: dict[str, str] = {}

    def set(self, key: str, value: object) -> None:
        self.arguments.append(f"--set={key}={as_toml(value)}")

    def enclose(self, url: str, content: bytes, folder: str = "") -> str:
        """Where the job finds `content`, under the name of the file that it came from."""
        if len(content) + sum(map(len, self.files.values())) > MOST_SHIPPED_BYTES:
            raise InputError(
                f"With {public(url)}, the files to send with the job exceed {MOST_SHIPPED_BYTES >> 20} MiB. "
                "Copy them to the object store that holds --out, and give their URLs."
            )
        # A file that has two roles, such as labels and metadata, stays one.
        name = self._names.setdefault(url, f"{folder or self._new_folder()}/{file_name(url)}")
        self.files[name] = content
        return name

    def _new_folder(self) -> str:
        return f"job-files/{len(self._names)}"  # no module can be named so

    def reachable(self, url: str) -> str:
        """A file in the store of `out` is read there; any other travels with the job."""
        if in_store(url, self.out):
            return url
        parts, names = files_of(url), []
        folder = self._new_folder() + f"/{file_name(url)}" * (url not in parts)
        for part in parts:
            with open_file(part) as file:
                names.append(self.enclose(part, file.read(MOST_SHIPPED_BYTES + 1), folder))
        return names[0] if url in parts else folder

    def line(self) -> str:
        if any(without_secrets(argument) != argument for argument in self.arguments):
            raise InputError(
                "A URL or setting holds a secret, which anyone who can list the cluster's jobs would see. "
                "Give the cluster's nodes credentials of their own instead."
            )
        return shlex.join(self.arguments)
