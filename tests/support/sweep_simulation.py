"""A sweep's real schedule on imagined cores, with workers that only reckon what their steps would take."""

import heapq
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from palladio_ray.analysis.sequential import Tally, enough_matches
from palladio_ray.config import Settings
from palladio_ray.experiments.plan import size, without
from palladio_ray.session.sweep.schedule import SweepSchedule
from palladio_ray.session.sweep.worker import RELABELLED, Reply, Visit
from palladio_ray.store.sweep import Member

SETTINGS = Settings()
ENOUGH, SPLITS = enough_matches(SETTINGS.significance), SETTINGS.significance.splits
# A default session's, without its relabellings.
PLAN = {
    "regular": 100,
    "permutation": 100,
    "decoy": 80,
    "final": 1,
    "panel": 120,
    "final_panel": 6,
    "learning": 60,
}


@dataclass
class SweepSimulation:
    """`chances` has each session's chance that a relabelling matches. Costs are in seconds."""

    chances: np.ndarray
    pace: float  # of an experiment, on average
    cores: int
    overhead: float = 0.03
    driver: float = 0.0  # for each step
    load: float = 0.0  # a worker's, for each step
    write: float = 0.0  # for each part
    analysis: float = 0.0
    report: float = 0.0
    seed: int = 0

    def run(self):
        """When the last step ends. `relabellings` then has each session's, and `items` all that were run."""
        self._rng, names = np.random.default_rng(0), [str(place) for place in range(len(self.chances))]
        self._matches = {
            name: self._rng.geometric(p, ENOUGH).cumsum() for name, p in zip(names, self.chances, strict=True)
        }
        self._rng = np.random.default_rng(self.seed)
        self._held, self.relabellings, self.items = defaultdict(lambda: defaultdict(list)), {}, Counter()
        members = [Member(name, name, None, "", items=sum(PLAN.values()) + 99 * SPLITS) for name in names]
        schedule, order = SweepSchedule(members, SETTINGS, self, report=True), count()
        waiting, running, idle, clock = deque(), [], deque([0.0] * self.cores), 0.0
        while True:
            for step in islice(schedule, max(16, 2 * self.cores) - len(waiting) - len(running)):
                waiting.append((clock := clock + self.driver, step))
            while waiting and idle:
                sent, step = waiting.popleft()
                self._reply, self._seconds, self._made = Reply(step), self.load, []
                (self._visit if isinstance(step, Visit) else self._compute)(step)
                ended = max(sent, idle.popleft()) + self._seconds
                heapq.heappush(running, (ended, next(order), self._reply, self._made))
            if not running:
                self.steps = next(order)
                return clock
            ended, _, reply, made = heapq.heappop(running)
            for kind, numbers in made:
                self._held[reply.step.session][kind].append(numbers)
            clock = max(clock, ended)
            idle.append(ended)
            schedule.record(reply)

    def _compute(self, step):
        if step.tally:
            self._reply.tally = self._relabel(step.tally, step.task.numbers.stop, np.inf)
        else:
            self._work(*step.task, np.inf)

    def _visit(self, step):
        reply, held = self._reply, self._held[step.session]
        missing = without({kind: [range(n)] for kind, n in PLAN.items()}, held)
        if step.alone:
            missing["regular"] = self._rest("regular", missing["regular"], step.seconds)
        if not missing["regular"]:
            judged = without({RELABELLED: [range(10**9)]}, held)[RELABELLED][0].start
            reply.tally = self._tally(judged)
        if reply.tally and step.alone:
            reply.tally = self._relabel(reply.tally, step.limit, step.seconds)
            missing = {kind: self._rest(kind, ranges, step.seconds) for kind, ranges in missing.items()}
            end = reply.tally.end(ENOUGH)
            if not size(missing) and (end <= step.limit or (step.final and reply.tally.judged >= step.limit)):
                self._seconds += self.analysis + self.report * step.report
                self.relabellings[step.session], reply.row = min(end, step.limit), {}
        reply.missing = missing

    def _tally(self, judged):
        matches = self._matches[self._reply.step.session]
        return Tally(0, judged, tuple(matches[matches <= judged].tolist()))

    def _relabel(self, tally, limit, budget):
        """A stretch knows of no match between those of its tally and its own start."""
        matches = self._matches[self._reply.step.session]
        own, lacking = matches[matches > tally.judged].tolist(), max(0, ENOUGH - len(tally.matches))
        stop = min(limit, [tally.judged, *own, *[limit] * ENOUGH][lacking])
        judged = tally.judged + self._work(RELABELLED, range(tally.judged, stop), budget, SPLITS)
        return Tally(0, judged, (*tally.matches, *(match for match in own if match <= judged)))

    def _rest(self, kind, ranges, budget):
        return list(filter(None, (numbers[self._work(kind, numbers, budget) :] for numbers in ranges)))

    def _work(self, kind, numbers, budget, each=1):
        """How many of them it comes to. Experiments vary by 30% about their mean."""
        room = max(np.ceil((budget - self._seconds) / self.pace / each), not self._reply.timings)
        if done := int(min(len(numbers), room)):
            seconds = self._rng.gamma(11 * done * each, self.pace / 11)
            self._reply.timings[kind] = done * each, seconds
            self._seconds += seconds + self.write
            self._made.append((kind, numbers[:done]))
            self.items[kind] += done * each
        return done
