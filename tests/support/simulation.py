"""The real schedule on imagined cores, for what is too large or too slow to run."""

import heapq
from collections import deque
from dataclasses import dataclass
from itertools import islice

from palladio_ray.execution.tasks import Done, Schedule


@dataclass
class Simulation:
    """`window` tasks are out at once. Each costs the one driver `driver` s, and its worker `store` s."""

    cores: int
    window: int
    overhead: float
    driver: float = 0.0
    store: float = 0.0
    first_use: float = 0.0  # added to each core's first task

    def run(self, plan, seconds):
        """When the last task ends, and all tasks as `Done`. `seconds(task)` is a task's own work."""
        schedule = Schedule(plan, self)
        tasks, waiting, running, finished = iter(schedule), deque(), [], []
        idle, clock = deque([(0.0, True)] * self.cores), 0.0
        while True:
            for task in islice(tasks, self.window - len(waiting) - len(running)):
                clock += self.driver
                waiting.append((clock, task))
            while waiting and idle:
                (sent, task), (free, cold) = waiting.popleft(), idle.popleft()
                done = Done(task, seconds(task) + cold * self.first_use, cold)
                heapq.heappush(running, (max(sent, free) + done.seconds + self.store, id(done), done))
            if not running:
                return clock, finished
            ended, _, done = heapq.heappop(running)
            clock = max(clock, ended)
            idle.append((ended, False))
            schedule.record(done)
            finished.append(done)
