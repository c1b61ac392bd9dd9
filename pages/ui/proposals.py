"""What "Does it help?" sends to the Compare page, which holds it in its address.

By method, the options that differ from its defaults: `sent={"pass":{"threshold":0.7}}`.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pages.ui import address, data
from tfs_core.evaluation import BASELINE
from tfs_core.methods import METHODS, make_method

KEY = "sent"
Sent = dict[str, dict[str, Any]]

_NOT_SENT = ("classifier", "seed")
"""Compare supplies these, the same for every method."""
_LARGEST = 20_000
"""The most that any control allows, so that a link cannot ask for more work than a page can."""


def current() -> Sent:
    """On the Compare page."""
    sent: Sent
    sent = address.setting(KEY, {}, _parse, lambda sent: json.dumps(sent, separators=(",", ":")))
    return {method: _with_names(options) for method, options in sent.items()}


def adding(method: str, options: Mapping[str, Any]) -> Sent:
    if options.get("keep") and not data.current().task:
        options = {**options, "keep": list(map(_alias, options["keep"]))}
    return address.recall(KEY, {}, "compare") | {method: changed(method, options)}


def withdraw(method: str) -> None:
    sent: Sent = address.recall(KEY, {})
    address.put(KEY, {name: options for name, options in sent.items() if name != method})


def changed(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    usual = make_method(method).get_params(deep=False)
    return {
        name: _as_json(value)
        for name, value in options.items()
        if name not in _NOT_SENT and _as_json(value) != _as_json(usual.get(name))
    }


def _alias(feature: str) -> str:
    """What stands for a user's own column name, which a link must not carry."""
    return hashlib.sha256(feature.encode()).hexdigest()[:10]


def _with_names(options: dict[str, Any]) -> dict[str, Any]:
    """With `keep` in the names of the present data, and without those that it lacks."""
    if not isinstance(keep := options.get("keep"), list):
        return options
    names = [name for name in data.current().domains.features if {name, _alias(name)} & {*keep}]
    others = {name: value for name, value in options.items() if name != "keep"}
    return others | {"keep": names} if names else others


def _as_json(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _parse(text: str) -> Sent:
    try:
        sent = {method: changed(method, options) for method, options in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError):
        raise ValueError("it must name methods and their settings") from None
    for method, options in sent.items():
        if method == BASELINE or method not in METHODS:
            raise ValueError("there is no such method to test")
        known = make_method(method).get_params(deep=False).keys() - {"n_jobs"}
        if not (options.keys() <= known and all(map(_is_modest, options.values()))):
            raise ValueError(f"those are no settings of {method}")
    return sent


def _is_modest(value: Any) -> bool:
    return all(
        abs(part) <= _LARGEST if isinstance(part, int | float) else isinstance(part, str | None)
        for part in (value if isinstance(value, list) else [value])
    )
