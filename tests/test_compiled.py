import os
import subprocess
import sys

import numba
import pytest

from palladio_ray import compiled

CALLER = """
from callee import SIZE
from palladio_ray.compiled import kernel

@kernel()
def size():
    return SIZE
"""


def test_a_kernel_is_kept_until_a_neighbouring_file_changes(tmp_path):
    def value_and_cache_hits():
        code = "from caller import size; print(size(), len(size.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text("SIZE = 1")
    assert value_and_cache_hits() == ["1", "0"]
    assert value_and_cache_hits() == ["1", "1"]
    (tmp_path / "callee.py").write_text("SIZE = 22")
    assert value_and_cache_hits() == ["22", "0"]


ALLOCATING = """
import numpy as np
from palladio_ray.compiled import kernel

@kernel()
def ordered(values):
    return np.sort(values * 2)
"""


def test_a_kept_kernel_loads_without_the_compiler_which_still_comes_for_a_new_type(tmp_path):
    """A numba newer than `_KNOWN_NUMBA` loads kernels in its own way."""

    def output(*arrays):
        calls = "".join(f"print(ordered(np.array({a})), 'numba.np.linalg' in sys.modules); " for a in arrays)
        code = f"import sys; from own import *; {calls}"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).splitlines()

    (tmp_path / "own.py").write_text(ALLOCATING)
    assert output([2, 1]) == ["[2 4] True"]
    newer = numba.version_info.short > compiled._KNOWN_NUMBA
    assert output([2, 1], [2.0, 1.0]) == [f"[2 4] {newer}", "[2. 4.] True"]


@pytest.mark.parametrize("mode", [0o700, 0o777])
def test_where_nothing_can_be_written_kernels_go_to_a_private_folder_or_nowhere(tmp_path, mode):
    (tmp_path / "__pycache__").touch()  # a file in the way stops root too
    (spare := tmp_path / f"palladio-ray-kernels-{os.getuid()}").mkdir()
    spare.chmod(mode)
    (script := tmp_path / "script.py").write_text(
        "from palladio_ray.compiled import kernel\n@kernel()\ndef one():\n    return 1\nassert one() == 1\n"
    )
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "__pycache__"))
    subprocess.run([sys.executable, script], env=os.environ | places | {"TMPDIR": str(tmp_path)}, check=True)
    assert any(spare.rglob("*.nbi")) == (mode == 0o700)
