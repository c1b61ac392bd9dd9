"""Counts and lists as a sentence gives them."""

from collections.abc import Iterable
from typing import Any


def listing(names: Iterable[Any], most: int = 8) -> str:
    """`'a', 'b' and 3 more`, for a sentence."""
    return joined(map(repr, names), most)


def joined(names: Iterable[Any], most: int = 8) -> str:
    """The same without quotes."""
    quoted = [str(name) for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def quoted(text: object) -> str:
    """A user's own text, cut short, within a note or an error."""
    text = str(text)
    return repr(text if len(text) <= 40 else f"{text[:39]}…")


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def is_are(number: int) -> str:
    return "is" if number == 1 else "are"


def duration(seconds: float) -> str:
    """A rounded time, as fits an estimate: "40 seconds", "3 minutes"."""
    if seconds < 90:
        count, unit = max(1, round(seconds) if seconds < 15 else 5 * round(seconds / 5)), "second"
    elif seconds < 90 * 60:
        count, unit = round(seconds / 60), "minute"
    else:
        count, unit = round(seconds / 3600), "hour"
    return counted(count, unit)
