"""The one error that users are meant to see, and the checks of arguments that raise it."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message names the cause and the cure."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}: choose one of {', '.join(choices)}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_share(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")


def checked_names(name: str, value: object) -> list[str]:
    """One name, several or None, as a list without repeats."""
    if value is None or isinstance(value, str):
        return [] if value is None else [value]
    if not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of names, not {value!r}.")
    return list(dict.fromkeys(map(str, value)))
