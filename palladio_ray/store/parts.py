"""The files in results/. A part's name says what it holds, so one listing tells what is done."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from palladio_ray.experiments.plan import Plan, without
from palladio_ray.filesystem import Folder
from palladio_ray.store.manifest import Manifest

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
    whole = (part for part, size in _listed(folder, key) if part.size == size)
    return sorted(whole, key=lambda part: (part.numbers.start, -part.numbers.stop))


def _listed(folder: Folder, key: str) -> Iterator[tuple[Part, int]]:
    for name, size in (folder / RESULTS).sizes().items():
        if (match := _NAME.fullmatch(name)) and match[4] == key:
            yield Part(match[1], range(int(match[2]), int(match[3])), key, int(match[5])), size


def sweep_parts(folder: Folder, key: str) -> None:
    """Remove the parts that were cut short, and those that killed workers were writing."""
    (folder / RESULTS).sweep()
    for part, size in _listed(folder, key):
        if part.size != size:
            folder.remove(part.name)


def missing(folder: Folder, manifest: Manifest) -> Plan:
    return without(manifest.plan, held(list_parts(folder, manifest.key)))


def held(parts: list[Part]) -> Plan:
    items = defaultdict(list)
    for part in parts:
        items[part.kind].append(part.numbers)
    return items
