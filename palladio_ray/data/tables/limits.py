"""How large an input may be. Each limit is tested before the memory that it guards is taken."""

from palladio_ray.errors import InputError

MOST_CELLS = 2_000_000_000
MOST_COLUMNS = 5_000_000
MOST_BYTES = 32 * 2**30
MOST_LINE_BYTES = 64 * 2**20
MOST_WORKBOOK_BYTES = 2**30
MOST_WORKBOOK_CELLS = 50_000_000
MOST_LEVELS = 1000
# Sparse counts compress about 100 times. Only a file of one repeated pattern comes near gzip's 1,000.
MOST_EXPANSION = 300
_FREE_EXPANSION_BYTES = 16 * 2**20


def check_shape(source: str, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    remedy = "Save only the samples and features that the study needs."
    if columns > MOST_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns; the limit is {MOST_COLUMNS:,}. {remedy}")
    if rows * columns > most_cells:
        raise InputError(
            f"{source} is too large: about {rows:,} rows of {columns:,} columns, where the limit is "
            f"{most_cells:,} cells. {remedy}"
        )


def check_size(source: str, size: int, stored: int, most: int = MOST_BYTES) -> None:
    """Refuse `size` bytes of content that took `stored` bytes in the file."""
    if size > most:
        raise InputError(
            f"{source} is too large: the limit is {most // 2**30} GiB, decompressed. "
            "Save only the samples and features that the study needs."
        )
    if size > max(_FREE_EXPANSION_BYTES, MOST_EXPANSION * stored):
        raise InputError(
            f"{source} expands to more than {MOST_EXPANSION} times its size, which is the limit. "
            "If it really is a data set, decompress it first."
        )


def out_of_memory(source: str) -> InputError:
    return InputError(f"{source} is too large for the memory at hand. Allow 16 bytes a value, or save fewer.")
