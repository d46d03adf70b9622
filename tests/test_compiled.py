import subprocess
import sys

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
