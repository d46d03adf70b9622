"""Fills the image's caches: tiny sessions compile the kernels for this CPU's level and show which
signatures are needed, and the other levels compile those without running them, so any CPU can build all.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pkgutil import resolve_name

from palladio_caches import BUILT, LEVELS, best_level, variables


def exercise(folder: str) -> None:
    """Every built-in model on every task, and every way of splitting."""
    import numpy as np

    import palladio_ray
    from palladio_ray.config.model import CUSTOM
    from palladio_ray.models.registry import MODELS

    rng = np.random.default_rng(0)
    wide = rng.normal(size=(48, 300))
    wide[:, :5] += 2 * (np.arange(48) % 2)[:, None]
    gappy = np.where(rng.random((48, 8)) < 0.05, np.nan, wide[:, :8])
    outcomes = {"binary": np.arange(48) % 2, "multiclass": np.arange(48) % 3, "regression": wide[:, 0] + 0.5}

    def run(X: np.ndarray, task: str, **sections: dict[str, object]) -> None:
        sections["experiments"] = {"regular": 4, "permutation": 4, **sections.get("experiments", {})}
        sections |= {"data": {"task": task}, "significance": {"relabellings": 2, "decoys": 2}}
        out = tempfile.mkdtemp(dir=folder)
        palladio_ray.run(X, outcomes[task], out=out, workers=1, report=False, **sections)

    for X, distance in (wide, "euclidean"), (gappy, "heom"):
        for name in sorted(MODELS.keys() - {CUSTOM}):
            for task in getattr(resolve_name(MODELS[name]), "tasks", outcomes):
                run(X, task, model={"name": name})
        for method in "scv", "dbscv", "dobscv", "msscv":
            run(X, "binary", experiments={"method": method, "distance": distance}, cv={"method": method})


def discover() -> None:
    from numba.core import event

    with tempfile.TemporaryDirectory() as folder, event.install_recorder("numba:compile") as recorder:
        exercise(folder)
    # Those that Python called: compiling one compiles the kernels that it calls.
    entries, depth = [], 0
    for _, step in recorder.buffer:
        if step.is_start and depth == 0:
            function = step.data["dispatcher"].py_func
            entries.append((f"{function.__module__}:{function.__qualname__}", step.data["args"]))
        depth += 1 if step.is_start else -1
    (BUILT / "signatures").write_bytes(pickle.dumps(entries))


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
