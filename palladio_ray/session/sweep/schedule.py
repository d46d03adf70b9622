"""The driver's side of a sweep: which step comes next. It holds no data, and a few numbers for a session.

A session begins with a visit, which finishes a small one. What a visit leaves is cut into tasks, so that a
large session spreads over the cores too.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from palladio_ray.analysis.sequential import Tally, corrected, enough_matches, limit_of
from palladio_ray.analysis.sweep import Row, questions_of
from palladio_ray.config import Settings
from palladio_ray.errors import PalladioError
from palladio_ray.execution import Executor
from palladio_ray.execution.tasks import (
    FEWEST_OVERHEADS,
    LONGEST_SECONDS,
    MOST_ITEMS,
    USUAL_SECONDS,
    Task,
    cut,
)
from palladio_ray.experiments.kinds.relabelled import null_splits
from palladio_ray.experiments.plan import size
from palladio_ray.session.sweep.worker import RELABELLED, Compute, Reply, Step, Visit
from palladio_ray.store.sweep import Member

_MOST_LOSSES = 3
_END_SECONDS = 600.0  # of work left for each core
_ROUNDS = 12  # tasks that each core has before it, so that they shrink toward the end
_LEAST_SECONDS = 0.5  # a worker takes some hundredths to turn to another session
_CORE_SECONDS = 0.002  # for each core, so that the driver keeps up with all of them


@dataclass
class _State:
    name: str
    place: int
    unsent: dict[str, deque[range]] = field(default_factory=dict)
    out: int = 0  # steps
    regular_out: int = 0  # of those, the ones that the tally waits for
    visited: bool = False  # whether a visit has the session to itself now
    tally: Tally | None = None
    sent: int = 0  # relabellings
    early: dict[int, Tally] = field(default_factory=dict)  # stretches that came before their turn, by start
    paces: dict[str, float] = field(default_factory=dict)
    losses: int = 0
    queued: bool = False


class SweepSchedule:
    """An iterator of steps. It runs dry while all that is left waits for a reply, and goes on after one."""

    def __init__(
        self, members: Sequence[Member], settings: Settings, cores: Executor, *, report: bool
    ) -> None:
        self._significance, self._cores, self._report = settings.significance, cores, report
        self._enough, self._splits = enough_matches(settings.significance), null_splits(settings)
        self._states = {own.session: _State(own.session, place) for place, own in enumerate(members)}
        self._questions, self._ends = questions_of(members), np.full(len(members), np.inf)
        self._fresh, self._ready = deque(self._states.values()), deque[_State]()
        self._waiting: dict[str, _State] = {}  # for the limit to rise
        self._unfinished: dict[str, _State] = {}  # with tasks that no p-value depends on
        self._woken_at = 0
        self._left = np.array([member.items for member in members], float)  # without open relabellings
        self._relabelled = np.full(len(members), np.inf)  # as far as an open session has been sent
        self._items, self._seconds, self._out = 0, 0.0, 0
        self._reported: set[str] | None = None  # known once the limit is final
        self.limit = limit_of(self._ends, self._questions, settings.significance.relabellings)
        self.rows: dict[str, Row] = {}

    def __iter__(self) -> "SweepSchedule":
        return self

    def __next__(self) -> Step:
        # Whether a session needs more relabellings shows only after the last, and those wait on each other.
        # So near the end they go first, and the work that waits on nothing fills the cores meanwhile.
        early = self._seconds_left() > _END_SECONDS * self._cores.cores
        step = (
            self._from_ready()
            or (self._other_work() if early else None)
            or (self._visit(self._fresh.popleft()) if self._fresh else None)
            or self._promising()
            or self._other_work()
            or self._conclusion()
        )
        if step is None:
            raise StopIteration
        self._out += 1
        self._states[step.session].out += 1
        return step

    def record(self, reply: Reply) -> None:
        step, state = reply.step, self._states[reply.step.session]
        self._out, state.out = self._out - 1, state.out - 1
        for kind, (count, seconds) in reply.timings.items():
            state.paces[kind] = max(seconds / count, 1e-6)
            self._items, self._seconds = self._items + count, self._seconds + seconds
        if state.name in self.rows:  # it has failed meanwhile
            return
        if isinstance(step, Visit):
            self._visited(state, step, reply)
        elif reply.tally:
            state.early[step.task.numbers.start] = reply.tally
            while state.tally and (more := state.early.pop(state.tally.judged, None)):
                new = [match for match in more.matches if match > state.tally.judged]
                state.tally = Tally(more.observed, more.judged, (*state.tally.matches, *new))
        else:
            state.regular_out -= step.task.kind == "regular"
        end = state.tally.end(self._enough) if state.tally else np.inf
        if reply.row is not None:
            self.rows[state.name], self._left[state.place] = reply.row, 0
            end = 0 if "error" in reply.row else end
        if end < self._ends[state.place]:
            self._ends[state.place], self._relabelled[state.place] = end, np.inf
            if self._reported is None:
                self.limit = limit_of(self._ends, self._questions, self._significance.relabellings)
        self._wake(state)

    def _visited(self, state: _State, step: Visit, reply: Reply) -> None:
        if step.alone:
            lost = state.tally and not reply.row and (size(reply.missing) or reply.timings)
            state.losses += bool(lost)
            if state.losses > _MOST_LOSSES:
                raise PalladioError(
                    f"The results written to {state.name} do not stay there. Check the store."
                )
            state.unsent = {kind: deque(ranges) for kind, ranges in reply.missing.items() if ranges}
            state.visited, state.regular_out, self._left[state.place] = False, 0, size(reply.missing)
        elif reply.tally:
            state.regular_out = 0
        state.tally, state.early = reply.tally, {}
        state.sent = reply.tally.judged if reply.tally else 0
        if reply.tally and self._ends[state.place] == np.inf:
            self._relabelled[state.place] = state.sent

    def _wake(self, state: _State) -> None:
        self._waiting.pop(state.name, None)
        if not state.queued:
            state.queued = True
            self._ready.append(state)

    def _from_ready(self) -> Step | None:
        while self._ready:
            if step := self._step(self._ready[0]):
                self._ready.rotate(-(not self._fresh))  # at the end, each takes its turn
                return step
            self._ready.popleft().queued = False
        return None

    def _other_work(self) -> Step | None:
        """A task that no p-value depends on."""
        while state := next(iter(self._unfinished.values()), None):
            if state.unsent and not state.visited and state.name not in self.rows:
                return self._task(state, next(iter(state.unsent)))
            del self._unfinished[state.name]
        return None

    def _promising(self) -> Step | None:
        """These go on once all have been begun, so that they do in a few long tasks."""
        if self._woken_at != self.limit:
            self._woken_at = self.limit
            for state in list(self._waiting.values()):
                self._wake(state)
        return self._from_ready()

    def _step(self, state: _State) -> Step | None:
        if state.visited or state.name in self.rows:
            return None
        if "regular" in state.unsent:
            return self._task(state, "regular")
        if not state.tally and not state.regular_out and (state.out or state.unsent):
            state.regular_out = 1
            return Visit(state.name, self.limit, 0, alone=False)
        end = state.tally.end(self._enough) if state.tally else np.inf
        if state.tally and end == np.inf and (step := self._relabellings(state, state.tally)):
            return step
        if state.unsent:
            self._unfinished[state.name] = state
        elif not state.out and (not state.tally or end <= self.limit or self._reported is not None):
            return self._visit(state)
        if state.sent >= self._limit_now:
            self._waiting[state.name] = state
        return None

    @property
    def _limit_now(self) -> int:
        return min(self.limit, self._significance.relabellings) if self._fresh else self.limit

    def _visit(self, state: _State) -> Visit:
        state.visited, final = True, self._reported is not None
        report = state.name in (self._reported or ())
        return Visit(state.name, self.limit, self._task_seconds(), final, report)

    def _task(self, state: _State, kind: str) -> Compute:
        numbers = cut(state.unsent[kind], self._task_size(state, kind))
        if not state.unsent[kind]:
            del state.unsent[kind]
        state.regular_out += kind == "regular"
        self._left[state.place] -= len(numbers)
        return Compute(state.name, Task(kind, numbers))

    def _relabellings(self, state: _State, tally: Tally) -> Compute | None:
        """No more are out than it is likely to need, at the rate at which it has been matched so far."""
        lacking = self._enough - len(tally.matches)
        likely = lacking * (tally.judged + 2) // (len(tally.matches) + 1)
        stop = min(self._limit_now, tally.judged + max(lacking, likely))
        if state.sent >= stop:
            return None
        # A task stops by itself at the last match, so one on its own may be as long as any other.
        most = max(1, self._task_size(state, RELABELLED) // self._splits)
        numbers = cut(deque([range(state.sent, self._limit_now)]), most)
        state.sent = self._relabelled[state.place] = numbers.stop
        return Compute(
            state.name, Task(RELABELLED, numbers), Tally(tally.observed, numbers.start, tally.matches)
        )

    def _task_size(self, state: _State, kind: str) -> int:
        pace = state.paces.get(kind) or max(state.paces.values(), default=np.inf)
        return min(max(1, round(self._task_seconds() / pace)), MOST_ITEMS)

    def _seconds_left(self) -> float:
        """Of the work that is not yet given out."""
        items = self._left.sum() + (self.limit - self._relabelled).clip(min=0).sum() * self._splits
        return float(items * self._seconds / max(self._items, 1))

    def _task_seconds(self) -> float:
        if not self._items:
            return USUAL_SECONDS
        cores, left = self._cores.cores, self._seconds_left()
        least = max(FEWEST_OVERHEADS * self._cores.overhead, _CORE_SECONDS * cores, _LEAST_SECONDS)
        return min(max(left / (_ROUNDS * cores), least), LONGEST_SECONDS)

    def _conclusion(self) -> Step | None:
        """Once every p-value is known, analyse the open sessions, and draw the significant ones."""
        if self._out or self._reported is not None:
            return None
        states, alone = list(self._states.values()), []
        for state in states:
            failed = "error" in self.rows.get(state.name, ())
            alone.append(state.tally.p_value(self._enough, self.limit) if state.tally and not failed else 1.0)
        q_values = corrected(np.array(alone), self._questions)[1]
        significant = (own.name for own in states if q_values[own.place] <= self._significance.level)
        self._reported = set(significant) if self._report else set()
        for state in states:
            if state.name in self._reported:
                self.rows.pop(state.name, None)
            self._wake(state)
        return self._from_ready()
