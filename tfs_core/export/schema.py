"""The names under which a project is saved, as `schema.txt` lists them."""

from functools import cache
from pathlib import Path

SCHEMA_FILE = Path(__file__).with_name("schema.txt")
OPTIONS, EVERY_RESULT = "options", "result"


def current_version() -> int:
    return len(_versions())


def saved_names(version: int | None = None) -> dict[str, list[str]]:
    """The names in each place, in that version of the format or else in the current one."""
    return _versions()[(version or current_version()) - 1]


def saved_fields(kind: str) -> list[str]:
    return [*saved_names()[EVERY_RESULT], *saved_names()[kind]]


@cache
def _versions() -> list[dict[str, list[str]]]:
    versions: list[dict[str, list[str]]] = []
    places: dict[str, list[str]] = {}
    for line in SCHEMA_FILE.read_text(encoding="utf-8").splitlines():
        if line.startswith("[version"):
            places = dict(places)
            versions.append(places)
        elif line and not line.startswith("#"):
            place, _, listed = line.partition(":")
            names = dict.fromkeys([*places.get(place, []), *listed.split()])
            places[place] = [n for n in names if n[0] != "-" and f"-{n}" not in names]
    return versions
