"""The partition command as a job on a cluster, where it runs itself with Ray tasks."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from palladio_ray.config.data import FILE_KEYS, DataSettings
from palladio_ray.execution.jobs import run_command
from palladio_ray.execution.packing import Command
from palladio_ray.filesystem import Folder
from palladio_ray.partition.options import PartitionOptions, names_of


def submit_partition(
    urls: Sequence[str], settings: DataSettings, request: PartitionOptions, out: Folder, address: str
) -> dict[str, Any]:
    """Files in the store of `out` are read there; others travel with the job. Returns the summary."""
    names_of(urls)
    command, options = Command(out, "partition", "--json"), asdict(request)
    command.arguments += [*map(command.reachable, urls), *["--compare"] * options.pop("compare")]
    for key, value in settings.model_dump(exclude_unset=True, exclude_none=True).items():
        command.set(f"data.{key}", command.reachable(value) if key in FILE_KEYS else value)
    # A path, or even a bucket's name, may mean another place to the cluster. It must find this file there.
    witness = f".witness-{os.urandom(8).hex()}"
    options |= {"out": out.url, "ray": "auto", "witness": witness}
    command.arguments += [f"--{key}={value}" for key, value in options.items()]
    out.write(witness, b"\n")
    try:
        summary: dict[str, Any] = json.loads(run_command(address, command))
    finally:
        out.remove(witness)
    return summary
