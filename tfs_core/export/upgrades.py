"""How the results of older project files become today's.

A result is saved under its kind's name, with its fields by name. So its class may move or be
renamed, lose a field, or gain one with a default, and nothing is needed here. Any other change (a
field or a table's column renamed, a new field without a default, a new key that is read from
`settings`) needs one more step in `UPGRADES`, which raises the format's version:

    def _name_the_search_score(kind: str, fields: dict[str, Any]) -> None:
        if kind == "wrapper":
            fields["search_score"] = fields.pop("score")

Released steps are never changed or removed.
"""

from collections.abc import Callable
from typing import Any

UPGRADES: list[Callable[[str, dict[str, Any]], None]] = []
"""The first changes the fields of version 1, in place, into those of version 2, and so on."""


def current_version() -> int:
    return 1 + len(UPGRADES)


def upgrade(kind: str, fields: dict[str, Any], version: int) -> None:
    for step in UPGRADES[version - 1 :]:
        step(kind, fields)
