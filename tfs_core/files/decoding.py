"""Bytes into text."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import chardet

from tfs_core.errors import InputError
from tfs_core.wording import listing

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "iso8859-1", "cp1254"),
)
"""Any other code page would garble some Windows-1252 files: `python -m benchmarks decoding`."""


def guess_encoding(content: bytes) -> str | None:
    """None for what is no text."""
    guess = chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1)
    return guess["encoding"]


def as_utf8(content: bytes, named: str | None, notes: list[str]) -> bytes:
    encoding = named or guess_encoding(content)
    if encoding is None:
        raise InputError(
            "it is not a table in a known format: save it as CSV or xlsx, or name its encoding if "
            "it is text."
        )
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is no encoding: name one such as utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError:
        raise InputError(
            f"it is not valid {encoding} text: name its encoding, or save it as UTF-8."
        ) from None
    if not named and not encoding.lower().startswith(("ascii", "utf-8")):
        notes.append(
            f"The text was read as {encoding}, which is a guess. Check "
            f"{listing(_telling_words(text))}: if that looks wrong, name the encoding."
        )
    return text.removeprefix("\ufeff").encode()  # A named utf-8 keeps its mark.


def lines_of(text: bytes) -> Iterator[str]:
    """Lines of UTF-8 text, one at a time, with any line end as a line feed."""
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")


def _telling_words(text: str) -> list[str]:
    """The first few that a wrong guess would garble."""
    words = []
    for found in islice(re.finditer(r"[^\0-\x7f][^ \t\r\n,;|\"]{0,19}", text), 100):
        start = re.split(r"\W", text[max(0, found.start() - 20) : found.start()])[-1]
        words.append(start + found[0])
    return [*dict.fromkeys(words)][:3] or [text[:20]]
