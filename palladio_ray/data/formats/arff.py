"""Weka's ARFF, dense or sparse, and KEEL's .dat, which adds ranges, @inputs and @outputs to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from palladio_ray.data.formats.grid import build_table
from palladio_ray.data.formats.tokens import whole_rows
from palladio_ray.data.inference.names import class_key
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import MISSING
from palladio_ray.data.tables.source import BLOCK_BYTES, Source
from palladio_ray.data.tables.table import Attribute, ColumnType, Table, missing_words
from palladio_ray.errors import InputError, examples

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(\{{(?:{_QUOTED}|[^}}])*+\}}|[a-zA-Z]+)(.*)")
_ITEM = re.compile(rf"\s*+({_QUOTED}|[^,]+)")
_SPACED_ITEM = re.compile(rf"({_QUOTED}|\S+)")
_QUOTED_OR_COMMENT = rf"(?<![^\s,{{])(?:{_QUOTED}|%.*)".encode()
_CELL = re.compile(rb'"(?:[^"]|"")*+"|[^\s,]+')
_SPARSE_CELL = re.compile(rb'\s*+(\d{1,9})\s++("(?:[^"]|"")*+"\s*|[^,"]+)(?:,|$)')
_KINDS: dict[str, ColumnType] = {
    "numeric": "numeric", "real": "numeric", "integer": "integer", "string": "string", "date": "date"
}  # fmt: skip


def recognises(source: Source) -> bool:
    first = re.search(rb"^[ \t]*+[^%\s].*", source.opening.replace(b"\r", b"\n"), re.MULTILINE)
    if first is None:  # comments only, so far
        return source.opening.startswith(b"%")
    return re.match(rb"\s*@(relation|attribute)\s", first[0] + b" ") is not None or source.name.endswith(
        ".arff"
    )


def read(source: Source) -> Table:
    preamble, texts = source.split_after(rb"[ \t]*@data\b", "@data")
    names, attributes, stated = _header(source.name, preamble)
    line = preamble.count("\n") + 1
    texts = _as_csv(source, texts, attributes, line)
    as_text = [column for column, own in enumerate(attributes) if own.kind not in ("numeric", "integer")]
    texts = (_with_commas(text, len(names)) for text in texts)
    table = build_table(source, names, whole_rows(source.name, texts, ",", line), as_text=as_text)
    outputs, inputs = (tuple(map(_unquoted, _items(stated.get(key, "")))) for key in ("output", "input"))
    if unknown := {*outputs, *inputs} - set(names):
        raise InputError(
            f"{source.name}: no @attribute declares {examples(sorted(unknown))} of @inputs or @outputs."
        )
    used = {*inputs, *outputs}
    keel = used or source.name.lower().removesuffix(".gz").endswith(".dat")
    table = replace(
        table,
        format="keel" if keel else "arff",
        declared=dict(enumerate(attributes)),
        missing=MISSING.difference(*(own.levels for own in attributes))
        | missing_words(source.settings.missing),
        samples_on="rows",
        relation=_unquoted(stated.get("relation", "")),
        preamble=preamble,
        outputs=outputs or tuple(name for name in names if inputs and name not in used),
        unused=tuple(name for name in names if inputs and outputs and name not in used),
    )
    _check_against_header(table)
    return table


def _header(source: str, preamble: str) -> tuple[list[str], list[Attribute], dict[str, str]]:
    names, attributes, stated = [], [], {}
    for number, line in enumerate(preamble.split("\n")[:-2], 1):
        keyword, rest = [*line.split(None, 1), "", ""][:2]
        keyword = keyword.lower().removesuffix("s")
        if keyword in ("@relation", "@input", "@output"):
            stated[keyword[1:]] = rest.strip()
        elif keyword and not keyword.startswith("%"):
            parts = _ATTRIBUTE.fullmatch(rest) if keyword == "@attribute" else None
            if parts is None or not (parts[2].startswith("{") or parts[2].lower() in _KINDS):
                raise InputError(
                    f"{source}: line {number} ({line.strip()[:60]!r}) is not a declaration that can be read. "
                    "Write @attribute NAME TYPE, with numeric, real, integer, string, date or {a, b} as TYPE."
                )
            spellings = _levels(parts[2][1:-1]) if parts[2].startswith("{") else ()
            kind = _KINDS.get(parts[2].lower(), "nominal")
            names.append(_unquoted(parts[1]))
            attributes.append(Attribute(kind, tuple(map(_unquoted, spellings)), spellings))
    if not names:
        raise InputError(f"{source} declares no @attribute before @data. Add the declarations.")
    return names, attributes, stated


def _items(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in _ITEM.findall(text))


def _levels(text: str) -> tuple[str, ...]:
    """Weka parts them by commas or spaces. Where there are commas, KEEL has spaces within a level."""
    return _items(text) if "," in re.sub(_QUOTED, "", text) else tuple(_SPACED_ITEM.findall(text))


def _with_commas(text: bytes, width: int) -> bytes:
    """Weka takes tabs and spaces for commas, in any mixture. A line with all its commas stays as it is."""
    if b'"' not in text and text.count(b",") == text.count(b"\n") * (width - 1):
        return text

    def mended(line: bytes) -> bytes:
        if re.sub(rb'"[^"]*"', b"", line).count(b",") >= width - 1:
            return line
        tabbed = line.strip().split(b"\t")
        cells = tabbed if len(tabbed) == width else _CELL.findall(line)
        return b",".join(cells) if len(cells) == width else line

    return b"\n".join(map(mended, text.split(b"\n")))


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda escape: escape[1] if escape[1] not in "nrt" else " ", text[1:-1]).strip()


def _csv_cell(text: str) -> bytes:
    return b'"%b"' % text.replace('"', '""').encode()


def _as_csv(
    source: Source, texts: Iterator[bytes], attributes: Sequence[Attribute], line: int
) -> Iterator[bytes]:
    """The same lines without comments, with CSV's quotes, and dense."""
    # A sparse row omits zeros, and the zero of a nominal attribute is its first level.
    zeros = [_csv_cell(own.levels[0]) if own.levels else b"0" for own in attributes]
    # A comment may follow a value at once, unless values such as 50% are written without quotes.
    bare = any(
        own.kind == "string" or any("%" in level and level[0] not in "'\"" for level in own.spellings)
        for own in attributes
    )
    special = re.compile(_QUOTED_OR_COMMENT + (b"" if bare else b"|%.*"))
    n_rows = 0
    for text in texts:
        if b"'" in text or b"%" in text or b'"' in text:
            text = special.sub(
                lambda found: b"" if found[0].startswith(b"%") else _csv_cell(_unquoted(found[0].decode())),
                text,
            )
        if b"{" not in text:
            if text.strip() or n_rows:
                yield text
            n_rows += text.count(b"\n")
            continue
        rows = text.split(b"\n")[:-1]
        limits.check_shape(source.name, n_rows + len(rows), len(zeros))
        step = max(1, BLOCK_BYTES // 4 // len(zeros))
        for start in range(0, len(rows), step):
            numbered = enumerate(rows[start : start + step], line + n_rows + start)
            yield b"".join(
                _dense(source.name, number, row.strip(), zeros) + b"\n" for number, row in numbered
            )
        n_rows += len(rows)


def _dense(source: str, line: int, row: bytes, zeros: list[bytes]) -> bytes:
    if not row.startswith(b"{"):
        return row
    cells, inside, position = zeros.copy(), row[1:-1].strip(), 0
    while (cell := _SPARSE_CELL.match(inside, position)) and int(cell[1]) < len(cells):
        cells[int(cell[1])], position = cell[2].strip(), cell.end()
    if position < len(inside) or not row.endswith(b"}"):
        rest = inside[position : position + 30].decode(errors="replace")
        raise InputError(
            f"{source}: line {line} is not a sparse row, at {rest!r}. "
            f"Write {{INDEX VALUE, ...}} with indices from 0 to {len(cells) - 1}, and no weight."
        )
    return b",".join(cells)


def _check_against_header(table: Table) -> None:
    for column, attribute in table.declared.items():
        if attribute.kind in ("numeric", "integer") and table.n_words[column]:
            table.numbers(column)
        elif attribute.kind == "nominal":
            codes, levels = table.text(column)
            strange = set(levels).difference(attribute.levels)
            known = {class_key(level) for level in attribute.levels} if strange else set()
            for level in sorted(level for level in strange if class_key(level) not in known)[:1]:
                fault = f"which is not among its declared values ({examples(attribute.levels, 8)})."
                wrong = codes == levels.index(level)
                raise table.bad_cell(wrong, column, f"{fault} Correct the cell or the declaration.")
