"""Numbers as people write them: either decimal mark, thousands, signs, units, bounds, durations."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.arrays import Bools, Floats
from tfs_core.files.units import CLOCK, CURRENCY, conversions, is_currency, unit_name
from tfs_core.wording import quoted

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "NaT"}
    | {"\\N", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
GAPS_AMONG_NUMBERS = frozenset(
    {word.casefold() for word in MISSING}
    | {"-", "--", "–", "—", ".", "..", "none", "nd", "n.d.", "missing", "unknown"}
)
"""In any letter case. In a column of words, each of these may well be a category."""

_GROUPING = {".": "[, '’]", ",": "[. '’]"}
_FORMS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}({grouping}\d{{2,3}})*{grouping}\d{{3}})(\{mark}\d*)?"
    rf"|\{mark}\d+)([eE][-+]?\d+)?$"
    for mark, grouping in _GROUPING.items()
}
_BOUND = r"(?i:[<>]=?|[≤≥~≈]|about|approx\.?|ca\.?|over|under|above|below|(?:less|more) than)"
_PARTS = (
    rf"^(?P<bound>{_BOUND}?) ?(?P<sign>[-+(]?) ?(?P<before>(?i:{CURRENCY})?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<plus>(?:\+|\*+| ?± ?[\d.,]+| (?:or|and) (?:more|less|over|under|above|below|older))?)"
    r"""(?P<after>(?: ?[\pL\p{Sc}°%‰'"′″][\pL\p{Sc}/²³23. ]*)?)(?P<end>[-)]?)$"""
)
_MULTIPLES = {
    **dict.fromkeys(("k", "thousand"), 1e3),
    **dict.fromkeys(("m", "mn", "mio", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
    **{"lakh": 1e5, "crore": 1e7, "tn": 1e12, "trillion": 1e12},
}
_MULTIPLE = re.compile(rf"(?i)({'|'.join(_MULTIPLES)})\b\.? ?(.*)")
_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?[.,]? \+?)?(?P<sign>-?)(?P<first>\d+):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)? ?(?P<half>(?i:[ap]m)?)$"
)
# An hour of the day, and what lies below the limit of detection.
_REWORDED = {r"(?i)^(\d\d?) ?([ap]m)$": r"\1:00 \2", r"(?i)^(< ?l?lo[dq]|bdl|blq)$": "≤0"}
_TERM = r"(\d+(?:\.\d+)?) ?([a-z]+|'{1,2}|[\"′″])"
_TERMS = rf"(?i)^(?:pt?(?:{_TERM})+|(?:{_TERM},? ?){{2,}})$"
_AROUND_DIGITS = re.compile(r"^[-−($€£¥<>=≤≥ ]+|[^\d]+$")
_PLAIN_DIGITS = str.maketrans(
    "０１２３４５６７８９．，－＋−–\u00a0\u2009\u202f", "0123456789.,-+--   "
) | str.maketrans({"℃": "°C", "℉": "°F", "º": "°"})


@dataclass(frozen=True, eq=False)
class Written:
    """What each of some texts says."""

    values: Floats
    """NaN for what is no number."""
    units: np.ndarray
    """Empty for a bare number."""
    bounds: Bools
    """Whether it only gives a limit, as `>100` and `10+` do."""

    @classmethod
    def bare(cls, values: Floats) -> "Written":
        return cls(values, np.full(len(values), "", object), np.zeros(len(values), bool))


def either_reading(text: str) -> set[float]:
    """What a bare number may be, with one decimal mark or the other."""
    return {_to_numbers(pa.array([text]), mark)[0].as_py() for mark in _FORMS} - {None}


def guess_decimal(
    columns: Iterable[Collection[str]], delimiter: str | None
) -> tuple[str, str | None]:
    """The decimal mark that most of a sample of cells can only be read with, and any doubt."""
    point_form, comma_form = re.compile(_FORMS["."]), re.compile(_FORMS[","])
    points = commas = 0
    unsure = grouping = ""
    for cells in columns:
        either = []
        for cell in cells:
            if "." in cell or "," in cell:
                number = _AROUND_DIGITS.sub("", cell)
                as_point, as_comma = bool(point_form.match(number)), bool(comma_form.match(number))
                points += as_point > as_comma
                commas += as_comma > as_point
                if as_point and as_comma:
                    either.append(cell)
        if either and "," not in unsure:
            unsure = next((cell for cell in either if "," in cell), either[0])
        # Beside 850, and with no 1.23 anywhere, 1.234 is the next size up.
        if len(either) >= 3 and any(re.fullmatch(r"[1-9]\d\d", cell) for cell in cells):
            grouping = "," if "," in either[0] else "."
    if points or commas:
        return "," if commas > points else ".", None
    if grouping and delimiter not in (",", None):
        return "," if grouping == "." else ".", None
    mark = "," if delimiter == ";" and "," in unsure else "."
    if "," in unsure or (unsure and delimiter != ","):
        role = "the decimal mark" if mark in unsure else "a thousands separator"
        return mark, (
            f"numbers such as {quoted(unsure)} can be read in two ways, and the "
            f"{'comma' if ',' in unsure else 'point'} was taken as {role}"
        )
    return mark, None


def plain_numbers(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    """The fast path: digits with a sign, an exponent or `mark`, and nothing else."""
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        cells[:20].cast(pa.float64())  # Failing on a whole column of words is slow.
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def written_numbers(texts: pa.Array, mark: str, remarks: list[str]) -> Written:
    """Each number in its own unit."""
    if (plain := plain_numbers(texts, mark)) is not None:
        return Written.bare(_floats(plain))
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pa.array([text and text.translate(_PLAIN_DIGITS) for text in texts.to_pylist()])
    for pattern, meaning in _REWORDED.items():
        texts = pc.replace_substring_regex(texts, pattern, meaning)
    bound, sign, before, number, plus, after, end = pc.extract_regex(texts, _PARTS).flatten()
    values = _floats(_either_mark(_signed(number, sign, end), mark))

    affixes = pc.binary_join_element_wise(before, after, "|").fill_null("|").dictionary_encode()
    distinct, codes = affixes.dictionary.to_pylist(), affixes.indices.to_numpy()
    factors, units = (np.array(part)[codes] for part in zip(*_meanings(distinct), strict=True))
    values *= factors
    other_mark = "," if mark == "." else "."
    unusual = pc.match_substring_regex(texts, rf"\d[ '’{other_mark}]\d|[-)]$").fill_null(False)
    for row in np.flatnonzero((np.array(unusual) | (factors != 1)) & ~np.isnan(values))[:1]:
        remarks.append(f"{quoted(texts[row].as_py())} was read as {values[row]:.15g}")

    limits = pc.binary_length(pc.binary_join_element_wise(bound, plus, "")).fill_null(0)
    written = Written(values, units.astype(object), (limits.to_numpy() > 0) & ~np.isnan(values))
    for row in _matching(texts, "(?i)^[-+]?inf(inity)?$"):
        values[row] = float(texts[row].as_py())
    for row in _matching(texts, _TERMS):
        if np.isnan(values[row]):
            values[row], written.units[row] = _sum_of_terms(texts[row].as_py())
    if len(rows := _matching(texts, _CLOCK)):
        values[rows], written.units[rows] = _clock_times(texts.take(rows))
    return written


def respelled(text: str, value: float, unit: str) -> str:
    """What `text` says, with a decimal point and no separator of thousands."""
    bound = "".join(re.findall(rf"^{_BOUND} ?", text)) or (">=" if text.endswith("+") else "")
    return f"{bound}{value:.15g} {unit}".strip()


def _floats(numbers: pa.Array | pa.ChunkedArray) -> Floats:
    return np.array(numbers.to_numpy(zero_copy_only=False), dtype=np.float64)


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.flatnonzero(pc.match_substring_regex(texts, pattern).fill_null(False))


def _signed(number: pa.Array, sign: pa.Array, end: pa.Array) -> pa.Array:
    """Accountants write minus five as `(5)` or `5-`."""
    brackets = pc.binary_join_element_wise(sign, end, "")
    negative = pc.is_in(brackets, pa.array(["-", "()"]))
    positive = pc.is_in(brackets, pa.array(["", "+"]))
    signed = pc.if_else(negative, pc.binary_join_element_wise("-", number, ""), number)
    return pc.if_else(pc.or_(negative, positive), signed, None)


def _either_mark(digits: pa.Array, mark: str) -> pa.Array:
    """A column may go against the file's decimal mark, or mix both as people typed them."""
    usual, other = _to_numbers(digits, mark), _to_numbers(digits, "," if mark == "." else ".")
    numbers = pc.coalesce(usual, other)
    return other if other.null_count == numbers.null_count < usual.null_count else numbers


def _meanings(affixes: Collection[str]) -> list[tuple[float, str]]:
    """The factor and the unit that each `before|after` of a column stands for, or NaN.

    The rest of the column tells what a lone letter is: `m` may be metres, and `12B` a seat.
    """
    if {*affixes} <= {"|", "| K"}:  # Kelvins or thousands, as the other tables will show.
        return [(1.0, affix[2:]) for affix in affixes]
    pairs = [affix.split("|") for affix in affixes]
    letters = [after.strip() if after.strip().lower() in ("m", "b") else "" for _, after in pairs]
    meanings = [_meaning(*pair) for pair in pairs]
    clear = [meaning for meaning, letter in zip(meanings, letters, strict=True) if not letter]
    has_units = any(unit and not is_currency(unit) for _, unit in clear)
    if any(factor > 1 for factor, _ in clear) or ("M" in letters and not has_units):
        return meanings
    for at, letter in enumerate(letters):
        if letter and not pairs[at][0]:
            meanings[at] = (1.0, "m") if letter.lower() == "m" else (np.nan, "")
    return meanings


def _meaning(before: str, after: str) -> tuple[float, str]:
    factor, word = 1.0, after.strip()
    multiple = _MULTIPLE.fullmatch(word)
    if multiple and (not multiple[2] or unit_name(multiple[2])):
        factor, word = _MULTIPLES[multiple[1].lower()], multiple[2]
    # Any word that stands apart is a unit too, as in "12 pieces".
    other = word if re.fullmatch(r" [^\W\d]+[²³]?(/\w+)?", after) else None
    units = {unit_name(text) or other for text in (before, word) if text} or {""}
    unit = units.pop()
    return (np.nan, "") if unit is None or units else (factor, unit)


def _sum_of_terms(text: str) -> tuple[float, str]:
    """`1h 30m`, `PT1H30M`, `5'11"` or `7 lb 4 oz`, in the unit of the last term."""
    numbers, words = zip(*re.findall(_TERM, text.lower().replace("dt", "d")), strict=True)
    units = [unit_name(word) or "" for word in words]
    if not all(units) or len(set(units)) < len(units):
        return np.nan, ""
    times = [unit for unit in units if unit != "m" and conversions(unit, "s")]
    if times or text[0] in "pP":
        meant = "month" if times and times[0].startswith("y") else "min"
        units = [meant if unit == "m" else unit for unit in units]
    if not all(ways := [conversions(unit, units[-1]) for unit in units]):
        return np.nan, ""
    return sum(float(n) * way[0][0] for n, way in zip(numbers, ways, strict=True)), units[-1]


def _clock_times(texts: pa.Array) -> tuple[Floats, np.ndarray]:
    """`1:02:03`, `2 days 03:00:00` and `4:05.3` in seconds, and `12:30` as 12.5."""
    parts = pc.extract_regex(pc.replace_substring(texts, ",", "."), _CLOCK).flatten()
    half = np.array(pc.ascii_lower(parts.pop()))
    sign = np.where(np.array(pc.equal(parts.pop(1), "-")), -1, 1)
    days, first, second, third, fraction = (
        _floats(pc.if_else(pc.equal(part, ""), None, part).cast(pa.float64())) for part in parts
    )
    first = np.where(half == "", first, first % 12 + 12 * (half == "pm"))
    has_hours = ~np.isnan(third) | ~np.isnan(days)
    in_seconds = has_hours | ~np.isnan(fraction)
    days, third, fraction = np.nan_to_num([days, third, fraction])
    sixtieths = 60 * first + second
    seconds = 86_400 * days + sign * (np.where(has_hours, 60, 1) * sixtieths + third + fraction)
    return np.where(in_seconds, seconds, sign * sixtieths / 60), np.where(in_seconds, "s", CLOCK)


def _to_numbers(bare: pa.Array, mark: str) -> pa.Array:
    """Null for what is not written with `mark` as the decimal mark."""
    valid = pc.if_else(pc.match_substring_regex(bare, _FORMS[mark]), bare, None)
    digits = pc.replace_substring_regex(valid, _GROUPING[mark], "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64())
