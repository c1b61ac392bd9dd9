"""Numbers as people write them: either decimal mark, thousands separators, signs and units."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.files.quoting import quoted

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "NaT"}
    | {"\\N", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
MISSING_AMONG_NUMBERS = frozenset(
    {"-", "--", "–", "—", ".", "..", "na", "Na", "Nan", "Null", "None", "none", "nd", "ND", "n.d."}
    | {"missing", "Missing", "MISSING", "unknown", "Unknown", "UNKNOWN"}
)
"""In a column of words, each of these may well be a category."""
UNITS = (
    "[kmµμ]?g|[kcmµμn]?m|[mdµμ]?l|lbs?|oz|ft|m?s|sec|min|h|hrs?|days?|weeks?|months?|years?|yrs?"
    "|°[cf]?|k?hz|m?v|kwh?|[kmg]b|mmhg|bpm|m?mol|ppm|k?pa|kcal|usd|eur|gbp"
)

_GROUPING = {".": "[, '’]", ",": "[. '’]"}
_FORMS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}({grouping}\d{{2,3}})*{grouping}\d{{3}})(\{mark}\d*)?"
    rf"|\{mark}\d+)([eE][-+]?\d+)?$"
    for mark, grouping in _GROUPING.items()
}
_DRESSED = (
    r"^(?P<sign>[-+(]?) ?(?P<before>[$€£¥]?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?)"
    rf" ?(?P<after>[%$€£¥]|(?i:{UNITS})(?:/\pL+)?[²³]?)?(?P<end>[-)]?)$"
)
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，－＋−–", "0123456789.,-+--")


def guess_decimal(cells: Iterable[str], delimiter: str | None, notes: list[str]) -> str:
    """The decimal mark that most of a sample of cells can only be read with."""
    point_form, comma_form = re.compile(_FORMS["."]), re.compile(_FORMS[","])
    points = commas = 0
    unsure = ""
    for cell in cells:
        if "." in cell or "," in cell:
            number = re.sub(r"^[-−($€£¥ ]+|[^\d]+$", "", cell)
            as_point, as_comma = bool(point_form.match(number)), bool(comma_form.match(number))
            points += as_point > as_comma
            commas += as_comma > as_point
            if as_point and as_comma and "," not in unsure:
                unsure = cell
    if points or commas:
        return "," if commas > points else "."
    mark = "," if delimiter == ";" and "," in unsure else "."
    if "," in unsure or (unsure and delimiter != ","):
        role = "the decimal mark" if mark in unsure else "a thousands separator"
        notes.append(
            f"Numbers such as {quoted(unsure)} can be read in two ways. The "
            f"{'comma' if ',' in unsure else 'point'} was taken as {role}: if that is wrong, "
            "name the decimal mark."
        )
    return mark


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


def undress(texts: pa.Array) -> tuple[pa.Array, list[str]]:
    """Signed digits and separators, null for what is no number; and the units that were found."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pa.array([text.translate(_PLAIN_DIGITS) for text in texts.to_pylist()])
    parts = pc.extract_regex(texts, _DRESSED)
    sign, before, number, after, end = parts.flatten()
    brackets = pc.binary_join_element_wise(sign, end, "")
    negative = pc.is_in(brackets, pa.array(["-", "()"]))
    positive = pc.is_in(brackets, pa.array(["", "+"]))
    signed = pc.if_else(negative, pc.binary_join_element_wise("-", number, ""), number)
    bare = pc.if_else(pc.or_(negative, positive), signed, None)
    units = pc.binary_join_element_wise(before, after, "").drop_null().unique().to_pylist()
    return bare, [unit for unit in units if unit]


def to_numbers(bare: pa.Array, mark: str) -> pa.Array:
    """Null for what is not written with `mark` as the decimal mark."""
    valid = pc.if_else(pc.match_substring_regex(bare, _FORMS[mark]), bare, None)
    digits = pc.replace_substring_regex(valid, _GROUPING[mark], "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64())
