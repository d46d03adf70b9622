"""Many requests at once, since most of a request to an object store is waiting."""

from collections.abc import Callable, Iterable
from typing import TypeVar

AT_ONCE = 32
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def concurrently(request: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """The answers in order. After an error, which is the first in that order, no more requests are begun."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(AT_ONCE) as threads:
        return list(threads.map(request, items))
