import multiprocessing
import os
import sys

import pytest

from palladio_ray.errors import InputError
from palladio_ray.execution.local import LocalCores
from palladio_ray.execution.standby import standby

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forking is for Linux")


def prepare():
    os.environ["PREPARED"] = "yes"


def look(factor, item):
    if item < 0:
        raise InputError("negative")
    return factor * item, os.environ.get("PREPARED")


def test_workers_inherit_what_was_prepared_and_nothing_is_left_behind():
    before = multiprocessing.active_children()
    with standby(LocalCores(2), prepare) as spread:
        for _ in range(2):
            assert [product for product, _ in sorted(spread(look, 2, [1, 2, 3]))] == [2, 4, 6]
    with standby(LocalCores(2), prepare) as spread:
        assert list(spread(look, 2, [1])) == [(2, "yes")]
    assert "PREPARED" not in os.environ
    assert multiprocessing.active_children() == before


def test_the_work_is_done_without_a_process_that_has_died():
    with standby(LocalCores(2), lambda: os._exit(1)) as spread:
        assert list(spread(look, 2, [1])) == [(2, None)]


def test_an_error_reaches_the_caller():
    with standby(LocalCores(2), prepare) as spread, pytest.raises(InputError, match="negative"):
        list(spread(look, 2, [-1]))
