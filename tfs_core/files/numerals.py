"""Numbers as people write them: either decimal mark, thousands separators, signs and units."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.wording import listing, quoted

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "NaT"}
    | {"\\N", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
GAPS_AMONG_NUMBERS = frozenset(
    {word.casefold() for word in MISSING}
    | {"-", "--", "–", "—", ".", "..", "none", "nd", "n.d.", "missing", "unknown"}
)
"""In any letter case. In a column of words, each of these may well be a category."""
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
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    rf" ?(?P<after>[%$€£¥]|(?i:{UNITS})(?:/\pL+)?[²³]?)?(?P<end>[-)]?)$"
)
_AROUND_DIGITS = re.compile(r"^[-−($€£¥ ]+|[^\d]+$")
_PLAIN_DIGITS = str.maketrans(
    "０１２３４５６７８９．，－＋−–\u00a0\u2009\u202f", "0123456789.,-+--   "
)


def guess_decimal(cells: Iterable[str], delimiter: str | None) -> tuple[str, str | None]:
    """The decimal mark that most of a sample of cells can only be read with, and any doubt."""
    point_form, comma_form = re.compile(_FORMS["."]), re.compile(_FORMS[","])
    points = commas = 0
    unsure = ""
    for cell in cells:
        if "." in cell or "," in cell:
            number = _AROUND_DIGITS.sub("", cell)
            as_point, as_comma = bool(point_form.match(number)), bool(comma_form.match(number))
            points += as_point > as_comma
            commas += as_comma > as_point
            if as_point and as_comma and "," not in unsure:
                unsure = cell
    if points or commas:
        return "," if commas > points else ".", None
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


def written_numbers(texts: pa.Array, mark: str, remarks: list[str]) -> pa.Array:
    """Null for what is no number, and for numbers in units if these are not all one."""
    if (plain := plain_numbers(texts, mark)) is not None:
        return plain
    bare, units = _undressed(texts)
    found = [unit for unit in units.drop_null().unique().to_pylist() if unit]
    if len({unit.lower() for unit in found}) > 1:
        bare = pc.if_else(pc.equal(units, ""), bare, None)
        remarks.append(f"the units differ ({listing(found)}), so these cells are no numbers")
    elif found:
        remarks.append(f"the unit {quoted(found[0])} was taken off the numbers")
    other_mark = "," if mark == "." else "."
    usual, other = _to_numbers(bare, mark), _to_numbers(bare, other_mark)
    # A column may go against the file's decimal mark, or mix both as people typed them.
    numbers = pc.coalesce(usual, other)
    if other.null_count == numbers.null_count < usual.null_count:
        numbers = other
    unusual = pc.match_substring_regex(texts, rf"\d[ '’{other_mark}]\d|[-)]$")
    if (row := pc.index(pc.and_(unusual, numbers.is_valid()), True).as_py()) >= 0:
        remarks.append(f"{quoted(texts[row].as_py())} was read as {numbers[row].as_py():.15g}")
    infinite = pc.match_substring_regex(texts, "^[-+]?inf(inity)?$", ignore_case=True)
    return pc.coalesce(numbers, pc.if_else(infinite, texts, None).cast(pa.float64()))


def _undressed(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Signed digits and separators, null for what is no number; and the unit of each."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pa.array([text.translate(_PLAIN_DIGITS) for text in texts.to_pylist()])
    parts = pc.extract_regex(texts, _DRESSED)
    sign, before, number, after, end = parts.flatten()
    brackets = pc.binary_join_element_wise(sign, end, "")
    negative = pc.is_in(brackets, pa.array(["-", "()"]))
    positive = pc.is_in(brackets, pa.array(["", "+"]))
    signed = pc.if_else(negative, pc.binary_join_element_wise("-", number, ""), number)
    bare = pc.if_else(pc.or_(negative, positive), signed, None)
    return bare, pc.binary_join_element_wise(before, after, "")


def _to_numbers(bare: pa.Array, mark: str) -> pa.Array:
    """Null for what is not written with `mark` as the decimal mark."""
    valid = pc.if_else(pc.match_substring_regex(bare, _FORMS[mark]), bare, None)
    digits = pc.replace_substring_regex(valid, _GROUPING[mark], "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64())
