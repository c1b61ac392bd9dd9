"""Counts and lists as a sentence gives them."""

from collections.abc import Iterable
from typing import Any


def listing(names: Iterable[Any], most: int = 8) -> str:
    """`'a', 'b' and 3 more`, for a sentence."""
    quoted = [repr(name) for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"
