"""What travels to a cluster beside the data: this package, and the user's small files. Never a secret."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from palladio_ray.execution import shipped
from palladio_ray.filesystem import public

_PACKAGE = Path(__file__).parents[1]
SETUP_HOOK = "__RAY_WORKER_PROCESS_SETUP_HOOK_ENV_VAR"  # names what each of Ray's processes calls first
# For nodes that name no store of their own.
_S3_VARIABLES = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION")


@contextmanager
def runtime_env(files: Mapping[str, bytes] | None = None) -> Iterator[dict[str, Any]]:
    """Ray's description of it all, good until the block ends. `files` make the working folder."""
    with TemporaryDirectory() as scratch:
        module, working = Path(scratch, shipped.NAME), Path(scratch, "working")
        _pack(module)
        for name, content in (files or {}).items():
            (working / name).parent.mkdir(parents=True, exist_ok=True)
            (working / name).write_bytes(content)
        yield {
            # Apart from the files, so that a node keeps its compiled kernels from one job to the next.
            "py_modules": [str(module)],
            **({"working_dir": str(working)} if files else {}),
            # Unlike `worker_process_setup_hook`, this also reaches the process that starts a job.
            "env_vars": {SETUP_HOOK: f"{shipped.NAME}.prepare"},
        }


def _pack(module: Path) -> None:
    copy = module / shipped.COPY / _PACKAGE.name
    for name in shipped.package_files(_PACKAGE):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_PACKAGE / name, copy / name)
    shutil.copyfile(shipped.__file__, module / "__init__.py")
    (module / "__main__.py").write_text(f"import {shipped.NAME}\n\n{shipped.NAME}.main()\n")
    needs = {
        "digest": shipped.digest(copy),
        "python": metadata.metadata("palladio-ray")["Requires-Python"],
        "packages": metadata.requires("palladio-ray"),
        "s3": {name: public(os.environ[name]) for name in _S3_VARIABLES if name in os.environ},
    }
    (module / shipped.NEEDS).write_text(json.dumps(needs))
