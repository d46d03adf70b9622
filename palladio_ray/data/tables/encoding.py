"""Bytes into text."""

import codecs
import re

from palladio_ray.errors import InputError


def decoded(source: str, content: bytes, stated: str | None, *, insist: bool, notes: list[str]) -> str:
    """The text, by its byte order mark, else in UTF-8, else in `stated` or Windows-1252.

    With `insist`, a stated encoding comes before all of those.
    """
    from bs4 import UnicodeDammit

    first = [stated] if stated and insist else []
    reading = UnicodeDammit(content, first, user_encodings=["utf-8", stated or "windows-1252"])
    text, found = reading.unicode_markup, reading.original_encoding
    if text is None or found is None or reading.contains_replacement_characters:
        raise InputError(f"{source} is in no known encoding. Save it as UTF-8, or set data.encoding.")
    name = codecs.lookup(found).name
    if first and name != codecs.lookup(first[0]).name:
        raise InputError(f"{source} is not in {stated}. Correct data.encoding, or remove it.")
    if name != "utf-8" and not first:
        word = re.search(r"[\w-]{0,20}[^\0-\x7f][\w-]{0,20}", text[:100_000])
        example = f", which gives {word[0]!r}" if word else ""
        notes.append(f"{source} was read as {found}{example}. If that is wrong, set data.encoding.")
    return text.removeprefix("\ufeff")
