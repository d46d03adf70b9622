"""The content of a part: a row for each item, with its arrays as lists."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.dataset import Dataset
from palladio_ray.errors import PalladioError
from palladio_ray.experiments.results import Result, StoredResults
from palladio_ray.filesystem import Folder, concurrently
from palladio_ray.metrics.tables import FLAG, INTEGER, REAL, TEXT, column, table
from palladio_ray.store.parts import Part

_POSITIONS, _REALS = pa.list_(pa.int32()), pa.list_(REAL)
PART = table(
    "item",
    column("number", INTEGER, "The item's number within its kind"),
    column("test", _POSITIONS, "Rows of the test set; all others were the training set"),
    column("actual", _REALS, "Their outcomes, as class codes or values; relabelled in that batch"),
    column("predicted", _REALS, "The predictions, likewise"),
    column("scores", _REALS, "Probabilities or decision values, row by row"),
    column("probabilities", FLAG, "Whether `scores` are probabilities"),
    column("columns", _POSITIONS, "Selected matrix columns; null if the model selects nothing out"),
    column("weights", _REALS, "Their weights per standard deviation, column by column"),
    column("grid", TEXT, "The inner search's candidates: JSON, from parameter to values"),
    column("curve", _REALS, "Each candidate's inner score"),
    column("chosen", INTEGER, "The candidate chosen"),
    column("scoring", TEXT, "The inner score's name"),
    column("warning", TEXT, "Why the fit is in doubt"),
    column("linear", TEXT, "The final model's terms, as JSON, if it is built in"),
)
AT_ONCE = 1024
_AHEAD_BYTES = 32 * 2**20


class DamagedPartError(PalladioError):
    def __init__(self, folder: Folder, part: Part) -> None:
        super().__init__(f"{folder}/{part.name} is damaged. `palladio-ray resume` computes it again.")
        self.part = part


def write_part(folder: Folder, key: str, kind: str, results: Sequence[Result]) -> tuple[Part, bytes]:
    buffer = pa.BufferOutputStream()
    pq.write_table(
        pa.table(part_rows(results)),
        buffer,
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
    )
    content = buffer.getvalue().to_pybytes()
    numbers = range(results[0].number, results[-1].number + 1)
    folder.write((part := Part(kind, numbers, key, len(content))).name, content)
    return part, content


def part_rows(results: Sequence[Result]) -> pa.RecordBatch:
    rows = [_row(result) for result in results]
    return pa.record_batch(
        [_array([row[field.name] for row in rows], field.type) for field in PART], schema=PART
    )


def _row(result: Result) -> dict[str, Any]:
    search, prediction, selection = result.search, result.prediction, result.selection
    return {
        "number": result.number,
        "test": result.test,
        "actual": result.actual,
        "predicted": prediction and prediction.predicted,
        "scores": prediction and prediction.scores,
        "probabilities": prediction and prediction.probabilities,
        "columns": selection and selection.columns,
        "weights": selection and selection.weights,
        "grid": _json(search.grid),
        "curve": search.scores,
        "chosen": int(search.chosen),
        "scoring": search.scoring,
        "warning": result.warning,
        "linear": result.linear and _json(result.linear.stored()),
    }


_json = json.JSONEncoder(default=lambda array: array.tolist()).encode


def _array(cells: list[Any], kind: pa.DataType) -> pa.Array:
    if pa.types.is_list(kind):
        dtype = kind.value_type.to_pandas_dtype()
        cells = [None if cell is None else cell.ravel().astype(dtype, copy=False) for cell in cells]
    return pa.array(cells, kind, from_pandas=False)


def from_parquet(content: bytes) -> pa.Table:
    # In this thread only: an Arrow thread that still holds Python's bytes at exit aborts the process.
    file = pq.ParquetFile(pa.BufferReader(content), pre_buffer=False, page_checksum_verification=True)
    return file.read(use_threads=False)


def fetch_ahead(folder: Folder, parts: Sequence[Part]) -> dict[Part, bytes]:
    """The content of the first parts, as many as a little memory holds. One that has vanished is empty."""

    def content(part: Part) -> bytes:
        with suppress(FileNotFoundError):
            return folder.read(part.name)
        return b""

    count = sum(total <= _AHEAD_BYTES for total in accumulate(part.size for part in parts))
    first = parts[: max(1, count)]
    return dict(zip(first, concurrently(content, first), strict=True))


def read_parts(
    folder: Folder, parts: Sequence[Part], fetched: Mapping[Part, bytes] = {}
) -> Iterator[pa.Table]:
    """In order. Those that are `fetched` already are not read again."""
    ahead: dict[Part, bytes] = {}
    for position, part in enumerate(parts):
        if part not in fetched and part not in ahead:
            ahead = fetch_ahead(folder, [own for own in parts[position:] if own not in fetched])
        try:
            rows = from_parquet(fetched[part] if part in fetched else ahead.pop(part)).cast(PART)
        except (pa.ArrowException, OSError, ValueError):
            raise DamagedPartError(folder, part) from None
        yield rows


def read_results(
    folder: Folder, parts: Iterable[Part], kind: str, study: Dataset, fetched: Mapping[Part, bytes] = {}
) -> Iterator[StoredResults]:
    """A kind's results in order, each once, in runs that do not depend on how the parts were cut."""
    needed, repeats, following = [], [], 0
    for part in parts:
        if part.kind == kind and part.numbers.stop > following:
            needed.append(part)
            repeats.append(max(0, following - part.numbers.start))
            following = part.numbers.stop
    waiting = PART.empty_table()
    for rows, repeated in zip(read_parts(folder, needed, fetched), repeats, strict=True):
        waiting = pa.concat_tables([waiting, rows.slice(repeated)])
        while len(waiting) >= AT_ONCE:
            yield StoredResults(waiting.slice(0, AT_ONCE).combine_chunks().to_batches()[0], study)
            waiting = waiting.slice(AT_ONCE)
    if len(waiting):
        yield StoredResults(waiting.combine_chunks().to_batches()[0], study)
