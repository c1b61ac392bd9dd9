"""The units that people write beside numbers, and converting between them."""

import re
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from tfs_core.arrays import Floats

CLOCK = "00:00"
"""The unit of `12:30`, read as 12.5: hours or minutes."""
THREE_DIGITS = "numbers like 1.234"
"""The unit of a column whose every cell has three digits after a mark that may group thousands."""

# These count in any letter case, and even where they touch the number. Pint knows far more, and
# would take the "nd" of "2nd" for nanodays.
_SIMPLE = (
    "[kmµμnp]?g|kgs|kilos?|mcg|(?:kilo|milli)?grams?|lbs?|pounds?|stones?|oz|ounces?|tonnes?"
    "|[kcmµμn]?m|(?:kilo|centi|milli)?met(?:er|re)s?|ft|feet|in|inch(?:es)?|yd|mi|miles?"
    "|[mcdµμ]?l|lit(?:er|re)s?|cc|fl ?oz|gal|ha|acres?|sq ?ft|sq ?m"
    "|[mµμ]?s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?|wks?|weeks?|mo|months?|yrs?|years?"
    "|(?:°|deg) ?[cf]|celsius|fahrenheit|°|[kmg]?hz|m?v|[km]?wh|kw|k?j|k?cal|[kmgt]b|mmhg|[kh]?pa"
    "|m?bar|psi|mph|kph|bpm|rpm|[mµμunp]?mol|m?iu|meq|pp[mb]|hp|mpg|percent|‰"
)
CURRENCY = (
    r"[a-z]{0,2}\$|[€£¥₹₩₽₺₪]|dollars?|euros?|kr|rs\.?"
    "|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|brl|mxn|zar"
)
UNIT_TEXT = rf"(?:{_SIMPLE}|u(?=/))[²³23]?(?:/(?:{_SIMPLE}|d)[²³23]?)*|%|{CURRENCY}"
_UNIT = re.compile(UNIT_TEXT)
_AFTER_A_NUMBER = {"c": "°C", "f": "°F", "d": "day", "y": "year", "st": "stone"}
_AFTER_A_NUMBER |= {"'": "ft", "′": "ft", '"': "in", "''": "in", "″": "in"}
_SPELLINGS = {
    **dict.fromkeys(("usd", "us$", "dollar", "dollars"), "$"),
    **{"eur": "€", "euro": "€", "euros": "€", "gbp": "£", "inr": "₹", "percent": "%"},
    **{"°c": "°C", "degc": "°C", "°f": "°F", "degf": "°F", "wk": "week", "wks": "week", "u": "iu"},
    **{"kgs": "kg", "kilo": "kg", "kilos": "kg", "lbs": "lb", "mo": "month", "sqft": "ft²"},
    "sqm": "m²",
    **{n.lower(): n for n in ("Hz", "kHz", "MHz", "GHz", "V", "mV", "Wh", "kWh", "MWh", "kW")},
    **{n.lower(): n for n in ("J", "kJ", "kB", "MB", "GB", "TB", "mmHg", "Pa", "kPa", "hPa")},
}
_MORE_UNITS = ("iu = [activity]", "eq = [charge_amount]", "ppb = 1e-9", "bpm = 1 / minute")

_READINGS = {CLOCK: ("min", "h"), "m": ("m", "min")}
"""What a spelling may stand for, where that is not one thing."""
_BARE_FACTORS = {"%": (1.0, 0.01), "m": (1.0, 1e6), "K": (1e3, 1.0), THREE_DIGITS: (1.0, 1e3)}
"""What 1 of the unit may be among bare numbers: a spreadsheet holds 12% as 0.12, or as 12."""
_CLEAR_MARGIN = np.log(3)


def unit_name(text: str) -> str | None:
    """One spelling for `KG` and `kg`, or `kg/m2` and `kg/m²`. None for what is no known unit."""
    text = text.lower().removesuffix(".").replace("μ", "µ")
    if not _UNIT.fullmatch(text):
        return _AFTER_A_NUMBER.get(text)
    parts = text.replace(" ", "").replace("2", "²").replace("3", "³").split("/")
    return "/".join(_SPELLINGS.get(part, part) for part in parts)


def is_plain_factor(unit: str) -> bool:
    """Whether bare numbers may hold the same amounts at another size."""
    return unit in _BARE_FACTORS


@cache
def conversions(unit: str, into: str) -> tuple[tuple[float, float], ...]:
    """The factor and offset of each way in which one may be the other. "" is a bare number."""
    stems = {each.lower().rstrip("s") if len(each) > 2 else each for each in (unit, into)}
    if len(stems) == 1:
        return ((1.0, 0.0),)
    if not into or unit == THREE_DIGITS:
        return tuple((factor, 0.0) for factor in _BARE_FACTORS.get(unit, [1.0]))
    if not unit:
        return tuple((1 / factor, 0.0) for factor, _ in conversions(into, ""))
    if is_currency(unit) or is_currency(into):
        return ()
    lines = []
    for start, end in product(_READINGS.get(unit, [unit]), _READINGS.get(into, [into])):
        with suppress(Exception):  # Pint has many errors for a word that is no unit.
            offset, of_one = _registry().Quantity(np.array([0.0, 1.0]), start).m_as(end)
            lines.append((float(f"{of_one - offset:.14g}"), float(f"{offset:.14g}")))
    return tuple(dict.fromkeys(lines))


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


def convert(values: Floats, unit: str, into: str, near: Floats) -> tuple[Floats, bool]:
    """`values` in the unit `into`, in the way that brings them nearest to the amounts `near`.

    Also whether that way is clearly the nearest. There must be one.
    """
    ways = [values * factor + offset for factor, offset in conversions(unit, into)]
    if len(ways) == 1 or not (len(_log_sizes(values)) and len(_log_sizes(near))):
        return ways[0], True
    distances = [distance(way, near) for way in ways]
    best, second = np.argsort(distances, kind="stable")[:2]
    return ways[best], distances[second] - distances[best] > _CLEAR_MARGIN


def distance(values: Floats, near: Floats) -> float:
    """How far the typical size lies from that of `near`, and beyond its range, in logarithms."""
    sizes, others = _log_sizes(values), _log_sizes(near)
    if not (len(sizes) and len(others)):
        return 0.0
    size = np.median(sizes)
    return float(abs(size - np.median(others)) + abs(size - size.clip(others.min(), others.max())))


def _log_sizes(values: Floats) -> Floats:
    return np.log(np.abs(values[np.isfinite(values) & (values != 0)]))


@cache
def _registry() -> Any:
    import pint  # With its registry, half a second: only where two units meet.

    registry: Any = pint.UnitRegistry()
    for definition in _MORE_UNITS:
        registry.define(definition)
    return registry
