"""The partition command as a job on a cluster, where it runs itself with Ray tasks."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from palladio_ray.config.data import FILE_KEYS, DataSettings
from palladio_ray.errors import InputError
from palladio_ray.execution.jobs import run_command
from palladio_ray.filesystem import Folder, file_name, in_store, open_file, public
from palladio_ray.partition.options import PartitionOptions, names_of

MOST_SHIPPED_BYTES = 100 * 2**20  # Ray's limit on a job's files


def submit_partition(
    urls: Sequence[str], settings: DataSettings, request: PartitionOptions, out: Folder, address: str
) -> dict[str, Any]:
    """Files in the store of `out` are read there; others travel with the job. Returns the summary."""
    names_of(urls)
    files: dict[str, bytes] = {}

    def reachable(url: str) -> str:
        if in_store(url, out):
            return url
        room = MOST_SHIPPED_BYTES - sum(map(len, files.values()))
        with open_file(url) as file:
            files[name := f"job-files/{len(files)}/{file_name(url)}"] = file.read(room + 1)
        if len(files[name]) > room:
            raise InputError(
                f"With {public(url)}, the files to send with the job exceed {MOST_SHIPPED_BYTES >> 20} MiB. "
                "Copy them to the object store that holds --out, and give their URLs."
            )
        return name

    options = asdict(request)
    arguments = ["partition", *map(reachable, urls), "--json", *["--compare"] * options.pop("compare")]
    for key, value in settings.model_dump(exclude_unset=True, exclude_none=True).items():
        text = json.dumps(reachable(value) if key in FILE_KEYS else value, ensure_ascii=False)
        arguments.append(f"--set=data.{key}={text}")
    # A path, or even a bucket's name, may mean another place to the cluster. It must find this file there.
    witness = f".witness-{os.urandom(8).hex()}"
    options |= {"out": out.url, "ray": "auto", "witness": witness}
    arguments += [f"--{key}={value}" for key, value in options.items()]
    out.write(witness, b"\n")
    try:
        summary: dict[str, Any] = json.loads(run_command(address, arguments, files))
    finally:
        out.remove(witness)
    return summary
