"""Prepares /tmp, the home folder, with the kernels and the font list that the build made.

numba and matplotlib use a cache only in a folder that they can write to, and numba's entries serve only
the CPU model that they were made for. So the build compiles for each level of the architecture, and the
first process of a container copies its own level's cache to /tmp. A .pth file calls `activate`, because
KubeRay replaces an image's entry point.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

BUILT = Path("/opt/caches")

# The levels of the x86-64 psABI, best first, and what each adds, in the words of /proc/cpuinfo.
X86_LEVELS = {
    "x86-64-v4": "avx512f avx512bw avx512cd avx512dq avx512vl",
    "x86-64-v3": "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave",
    "x86-64-v2": "",  # numpy itself needs this much
}
LEVELS = X86_LEVELS if os.uname().machine == "x86_64" else {"generic": ""}


def best_level() -> str:
    flags = set(Path("/proc/cpuinfo").read_text().split())
    levels = list(LEVELS)
    while not flags.issuperset(" ".join(LEVELS[level] for level in levels).split()):
        levels.pop(0)
    return levels[0]


def variables(level: str, folder: Path) -> dict[str, str]:
    return {
        "NUMBA_CPU_NAME": level,
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(folder / "numba"),
        "MPLCONFIGDIR": str(folder / "matplotlib"),
    }


def activate() -> None:
    # Without this file in the home folder, Ray's dashboard asks the clouds' metadata services where it runs.
    with suppress(OSError), Path("/tmp/ray_bootstrap_config.yaml").open("x") as file:
        file.write("provider: {type: local}\n")
    if "NUMBA_CACHE_DIR" in os.environ:
        return
    level = os.environ.get("NUMBA_CPU_NAME") or best_level()
    folder = Path(f"/tmp/caches-{os.getuid()}-{level}")
    if not folder.exists():
        draft = folder.with_suffix(f".{os.urandom(8).hex()}")
        # The rename fails if another process came first.
        with suppress(OSError):
            shutil.copytree(BUILT / level, draft)
            draft.rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
    for name, value in variables(level, folder).items():
        os.environ.setdefault(name, value)
