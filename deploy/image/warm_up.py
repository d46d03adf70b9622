"""Fills the image's caches: tiny sessions compile the kernels for this CPU's level and show which
signatures are needed, and the other levels compile those without running them, so any CPU can build all.
"""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name, walk_packages
from typing import Any

from palladio_caches import BUILT, LEVELS, best_level, variables


def run_sessions(folder: str) -> None:
    """Every built-in model on every task, and every way of splitting."""
    import numpy as np

    import palladio_ray
    from palladio_ray.config.model import CUSTOM
    from palladio_ray.models.registry import MODELS
    from palladio_ray.splits.grouped import Groups

    rng = np.random.default_rng(0)
    wide = rng.normal(size=(48, 300))
    wide[:, :5] += 2 * (np.arange(48) % 2)[:, None]
    gappy = np.where(rng.random((48, 8)) < 0.05, np.nan, wide[:, :8])
    outcomes = {"binary": np.arange(48) % 2, "multiclass": np.arange(48) % 3, "regression": wide[:, 0] + 0.5}
    outcomes["survival"] = np.rec.fromarrays([np.arange(48) % 4 > 0, np.exp(-wide[:, 0])])

    def run(X: np.ndarray, task: str, **sections: dict[str, object]) -> None:
        sections["experiments"] = {"regular": 4, "permutation": 4, **sections.get("experiments", {})}
        sections |= {"data": {"task": task}, "significance": {"relabellings": 2, "decoys": 2}}
        out = tempfile.mkdtemp(dir=folder)
        palladio_ray.run(X, outcomes[task], out=out, workers=1, report=False, **sections)
        run_as_on_ray(X, outcomes[task], sections)

    for X, distance in (wide, "euclidean"), (wide, "heom"), (gappy, "heom"):
        for name in sorted(MODELS.keys() - {CUSTOM}):
            for task in getattr(resolve_name(MODELS[name]), "tasks", outcomes):
                run(X, task, model={"name": name})
        for method in "scv", "dbscv", "dobscv", "msscv":
            run(X, "binary", experiments={"method": method, "distance": distance}, cv={"method": method})
    run(gappy, "binary", preprocess={"impute": "low"})
    Groups(np.arange(48) // 2, outcomes["binary"]).folds(5, rng, keep=1)


def run_as_on_ray(X: Any, y: Any, sections: dict[str, Any]) -> None:
    """Arrays come out of Ray's object store read-only, which to numba is another type."""
    from palladio_ray.config import validate
    from palladio_ray.data import from_arrays
    from palladio_ray.experiments.experiment import Experiments
    from palladio_ray.experiments.kinds import make_plan

    settings, buffers = validate(sections), []
    experiments = Experiments(from_arrays(X, y, settings=settings.data), settings)
    sent = pickle.dumps(experiments, protocol=5, buffer_callback=buffers.append)
    received = pickle.loads(sent, buffers=[bytes(buffer.raw()) for buffer in buffers])
    for kind, ranges in make_plan(received.dataset, settings, selects=True).items():
        if any(ranges):
            received.run(kind, 0)


def run_large_inputs(folder: str) -> None:
    """The kernels that only many samples, or a large file, call for."""
    import numpy as np

    from palladio_ray.config.data import DataSettings
    from palladio_ray.data import load_dataset
    from palladio_ray.data.formats.grid import COMPILED_FROM_BYTES
    from palladio_ray.data.tables.entries import Entries
    from palladio_ray.data.tables.row_sums import row_sums
    from palladio_ray.splits import DOBSCV
    from palladio_ray.splits.distance import MOST_TABULATED, Space
    from palladio_ray.splits.shift import covariate_shift

    n = MOST_TABULATED + 1
    X, y = np.random.default_rng(0).normal(size=(n, 3)), np.arange(n) % 2
    list(DOBSCV().split(X, y))
    covariate_shift(Space(X, np.zeros(3, bool)), y[None])

    width = COMPILED_FROM_BYTES // (8 * n) + 1
    header = ",".join(["sample", "status", *(f"gene{column}" for column in range(width))])
    rows = (f"S{row},{'ab'[row % 2]}" + f",{1 + row / n:.5f}" * width for row in range(n))
    path = Path(folder, "large.csv")
    path.write_text("\n".join([header, *rows]))
    load_dataset(DataSettings(path=str(path), target="status"))
    row_sums("cells", lambda: (Entries(y, y, np.ones(n, kind)) for kind in (np.float32, float)), y, 2)


def kernel_names() -> dict[Any, str]:
    """Each of the package's kernels, and how to import it."""
    from numba.core.dispatcher import Dispatcher

    import palladio_ray

    modules = [module.name for module in walk_packages(palladio_ray.__path__, "palladio_ray.")]
    return {
        value: f"{module}:{name}"
        for module in modules
        if not module.endswith("__main__")
        for name, value in vars(resolve_name(module)).items()
        if isinstance(value, Dispatcher)
    }


def discover() -> None:
    from numba.core import event

    logging.disable(logging.WARNING)  # of the tiny sessions
    with tempfile.TemporaryDirectory() as folder, event.install_recorder("numba:compile") as recorder:
        run_sessions(folder)
        run_large_inputs(folder)
    # Those that Python called: compiling one compiles the kernels that it calls.
    names, entries, depth = kernel_names(), [], 0
    for _, step in recorder.buffer:
        if step.is_start and depth == 0:
            entries.append((names[step.data["dispatcher"]], step.data["args"]))
        depth += 1 if step.is_start else -1
    (BUILT / "signatures").write_bytes(pickle.dumps(entries))
    # The image's test holds this to be empty, so that a new kernel cannot be forgotten here.
    unused = [kernel for kernel in names if not kernel.signatures and "inline" not in kernel.targetoptions]
    (BUILT / "unreached").write_text("".join(f"{names[kernel]}\n" for kernel in unused))


def compile_all() -> None:
    import matplotlib.font_manager  # noqa: F401 (lists the fonts)

    for name, signature in pickle.loads((BUILT / "signatures").read_bytes()):
        resolve_name(name).compile(signature)


def start(step: str, level: str) -> "subprocess.Popen[bytes]":
    """numba reads its settings once, so each level has a process."""
    return subprocess.Popen(
        [sys.executable, __file__, step], env=os.environ | variables(level, BUILT / level)
    )


if len(sys.argv) > 1:
    {"discover": discover, "compile": compile_all}[sys.argv[1]]()
else:
    BUILT.mkdir()
    if start("discover", best_level()).wait():
        sys.exit(1)
    compilers = [start("compile", level) for level in LEVELS]
    sys.exit(any(compiler.wait() for compiler in compilers))
