"""Who holds a session, and how that is told from the store."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.session.driver import driving
from palladio_ray.store import attempts, heartbeat
from palladio_ray.store.attempts import ANALYSIS, RUN, Attempt, latest
from palladio_ray.store.heartbeat import BusyError, ask_to_stop, beating, take
from palladio_ray.store.status import read_status
from tests.support.gated import until


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(heartbeat, "INTERVAL", 0.02)
    return Folder(tmp_path)


def stored(folder, **fields):
    replace(Attempt(RUN, 1, "running").here(), **fields).write(folder)
    return latest(folder).state


@pytest.mark.skipif(Attempt(RUN, 1).here().process is None, reason="needs /proc")
def test_a_process_id_counts_only_where_it_means_the_same_process(folder):
    place, started = Attempt(RUN, 1).here().process
    assert stored(folder) == "running"
    assert stored(folder, process=[place, started + "0"]) == "dead"  # the id has been reused
    assert stored(folder, pid=2**22 + 1) == "dead"
    assert stored(folder, pid=2**22 + 1, process=["another container", started]) == "running"


def test_silence_is_death_and_a_job_that_has_not_started_is_given_longer(folder):
    ago = time.time() - attempts.SILENCE - 1
    assert stored(folder, time=ago) == "dead"
    assert stored(folder, time=ago, state="pending", pid=None) == "pending"
    assert stored(folder, time=ago - attempts.START_SECONDS, state="pending", pid=None) == "dead"


def test_a_pending_job_holds_the_session_until_it_is_cancelled(folder, monkeypatch):
    with driving(folder, state="pending", job="j"):
        pass
    assert (read_status(folder)["state"], read_status(folder)["job"]) == ("pending", "j")
    with pytest.raises(BusyError, match="the job j"):
        take(folder, RUN)
    assert ask_to_stop(folder)
    monkeypatch.setenv("PALLADIO_RAY_JOB", "j")
    with pytest.raises(PalladioError, match="was cancelled"), driving(folder):
        pass
    assert take(folder, RUN).number == 2
    with pytest.raises(PalladioError, match="now belongs to"), driving(folder):
        pass


@pytest.mark.parametrize("clock_ahead", [0, 3600])
def test_the_last_beat_of_a_lost_machine_is_waited_out(folder, monkeypatch, clock_ahead):
    monkeypatch.setattr(heartbeat, "SILENCE", 0.3)
    assert stored(folder, process=None, time=time.time() + clock_ahead) == "running"
    assert take(folder, RUN).number == 2


def test_of_many_who_start_at_once_one_drives(folder):
    start, refused = threading.Barrier(6), []

    def drive(job):
        start.wait()
        try:
            with driving(folder, job=str(job)):
                until(lambda: len(refused) == 5)
        except BusyError:
            refused.append(job)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(drive, range(6)))
    assert attempts.numbers(folder, RUN) == [1]
    assert latest(folder).state == "finished"


def test_a_driver_that_was_taken_for_dead_steps_down(folder):
    with pytest.raises(PalladioError, match="seemed dead"), driving(folder):
        Attempt(RUN, 2, "running").here().write(folder)
        until(lambda: False)
    assert latest(folder).state == "running"


def test_analyses_take_turns(folder):
    with ThreadPoolExecutor(1) as thread:
        with beating(folder, take(folder, ANALYSIS)):
            second, beats = thread.submit(take, folder, ANALYSIS, wait=True), set()
            until(lambda: beats.add(latest(folder, ANALYSIS).time) or len(beats) > 5)
            assert not second.done()
        assert second.result().number == 2
