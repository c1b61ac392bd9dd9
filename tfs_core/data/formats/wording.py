"""Phrases for notes and errors."""

from collections.abc import Iterable


def quoted(text: object) -> str:
    text = str(text)
    return repr(text if len(text) <= 40 else f"{text[:39]}…")


def some(items: Iterable[object]) -> str:
    """The first few, quoted."""
    texts = list(items)
    rest = f" and {len(texts) - 4:,} more" if len(texts) > 4 else ""
    return ", ".join(map(quoted, texts[:4])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
