"""The files in results/. A part's name says what it holds, so one listing tells what is done."""

import re
from collections import defaultdict
from dataclasses import dataclass

from palladio_ray.experiments.plan import Plan
from palladio_ray.filesystem import Folder

RESULTS = "results"
_NAME = re.compile(r"([a-z_]+)-(\d+)-(\d+)\.([0-9a-f]+)\.(\d+)\.parquet")


@dataclass(frozen=True)
class Part:
    kind: str
    numbers: range
    key: str
    size: int  # in bytes: a file of another size was cut short, and does not count

    @property
    def name(self) -> str:
        span = f"{self.numbers.start:07d}-{self.numbers.stop:07d}"
        return f"{RESULTS}/{self.kind}-{span}.{self.key}.{self.size}.parquet"


def list_parts(folder: Folder, key: str) -> list[Part]:
    """A session's whole parts, by first number. They may overlap."""
    parts = []
    for name, size in (folder / RESULTS).sizes().items():
        match = _NAME.fullmatch(name)
        if match and match[4] == key and int(match[5]) == size:
            parts.append(Part(match[1], range(int(match[2]), int(match[3])), key, size))
    return sorted(parts, key=lambda part: (part.numbers.start, -part.numbers.stop))


def held(parts: list[Part]) -> Plan:
    items = defaultdict(list)
    for part in parts:
        items[part.kind].append(part.numbers)
    return items
