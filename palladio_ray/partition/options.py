"""What is asked of the partition command, and the names of the files that follow from it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from palladio_ray.errors import InputError
from palladio_ray.filesystem import file_name, public
from palladio_ray.splits.methods import TITLES


@dataclass(frozen=True)
class PartitionOptions:
    method: str
    folds: int
    repeats: int = 1
    seed: int = 0
    distance: str = "heom"
    format: str = "arff"
    compare: bool = False

    @property
    def methods(self) -> tuple[str, ...]:
        """Those whose shift is measured."""
        return tuple(TITLES) if self.compare else (self.method,)

    def parts(self, name: str) -> Iterator[tuple[str, int, int, bool]]:
        """Each training and test file: its name, repeat and fold, and whether it is the test part."""
        for repeat in range(self.repeats if self.format != "none" else 0):
            stem = name if self.repeats == 1 else f"{name}-r{repeat + 1}"
            for fold in range(self.folds):
                for part in ("tra", "tst"):
                    yield f"{stem}-{self.folds}-{fold + 1}{part}.{self.format}", repeat, fold, part == "tst"


def names_of(urls: Sequence[str]) -> list[str]:
    """Each file's name without its extensions, as iris for data/iris.arff.gz."""
    seen: dict[str, str] = {}
    names = []
    for url in urls:
        name = re.sub(r"(\.\w+)?(\.(gz|bz2|xz|zst|zip))?$", "", file_name(url)).strip(".") or "data"
        if name.casefold() in seen:
            raise InputError(
                f"The results of {seen[name.casefold()]} and {public(url)} would both be named {name!r}. "
                "Rename one, or partition them separately."
            )
        seen[name.casefold()] = public(url)
        names.append(name)
    return names
