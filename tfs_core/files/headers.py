"""Which of the first rows holds the column names, if any."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, pairwise

from tfs_core.files.numerals import GAPS_AMONG_NUMBERS
from tfs_core.files.units import UNIT_TEXT

VALUE = re.compile(
    r"(?i)[-−+($€£¥ ]*[.,]?\d[-+\d.,:/'’\setz]*[-)%$€£]*( ?(k|bn|" + UNIT_TEXT + r"))?"
    r"|[-+]?inf(inity)?|true|false|\d{1,2}[ -][a-z]{3,9}[ -]\d{2,4}.*|[a-z]{3,9} \d{1,2}, \d{4}"
)
_UNIT = re.compile(rf"(?i)[-:]*|units?|\(.*\)|\[.*\]|({UNIT_TEXT}|#)([/^]\w+|[²³23])*")


class Head:
    """The first rows of a grid, and what their lower part says about each column."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        self.counts = [Counter(column) for column in zip(*rows, strict=True)]
        lower = rows[len(rows) // 3 :] if len(rows) > 2 else rows[-1:]
        self.typed = [holds_values(column) for column in zip(*lower, strict=True)]
        """Per column: does it hold numbers, dates or truth values rather than words?"""
        self.used = [any(column) for column in zip(*lower, strict=True)]
        self.usual_fill = sorted(sum(map(bool, row)) for row in lower)[len(lower) // 2]

    def values_and_words(self, row: Sequence[str]) -> tuple[int, int]:
        """Counted in the typed columns, where a word is out of place."""
        cells = [c for c, typed in zip(row, self.typed, strict=True) if typed and _is_filled(c)]
        values = sum(bool(VALUE.fullmatch(cell)) for cell in cells)
        return values, len(cells) - values

    def recurs(self, row: Sequence[str]) -> bool:
        """Whether the row holds one of the table's categories, as only data would."""
        return any(
            counts[cell] > 1 and not typed and _is_filled(cell)
            for cell, typed, counts in zip(row, self.typed, self.counts, strict=True)
        )

    def first_full_row(self) -> int:
        """Where the data start when there is no header: below titles and comments."""
        return next(
            (
                index
                for index, row in enumerate(self.rows)
                if not row[0].startswith(("# ", "```"))
                and (self.values_and_words(row)[0] or 2 * sum(map(bool, row)) > self.usual_fill)
            ),
            0,
        )

    def header_row(self) -> int | None:
        """The row above the data with the most distinct names."""
        best, most, data_rows = None, 0.0, 0
        for index, row in enumerate(self.rows[: max(1, len(self.rows) - 1)]):
            if self._could_be_header(index):
                data_rows = 0
                names = len(set(compress(row, self.used)) - {""})
                # One blank name, as above an index, must not hand the header to a row of words.
                if names + 1 == sum(self.used) and row.count("") == 1 and row[-1]:
                    names += not row[0] or (index == 0 and names > 2)
                score = names - 0.5 * (row[0].startswith("#") or row[0].endswith(":"))
                # Without a typed column, data rows look like names too: the first full one wins.
                if not any(self.typed) and names >= max(2, self.usual_fill - 1):
                    return index
                if score > most and (best is None or not is_units_row(row)):
                    best, most = index, score
            elif 2 * sum(map(bool, row)) > self.usual_fill:
                data_rows += 1
                if data_rows == 3 or not any(self.typed):
                    break
        return best

    def _could_be_header(self, index: int) -> bool:
        row = self.rows[index]
        # pandas leaves the cell above its index blank.
        if not all(row[1:] or [""]) and 2 * sum(map(bool, row)) <= self.usual_fill:
            return False
        copies = self.rows.count(row)
        texts = [
            (counts[cell] > copies, len(counts))
            for cell, typed, counts in zip(row, self.typed, self.counts, strict=True)
            if cell and not typed
        ]
        values, words = self.values_and_words(row)
        if 2 * sum(recurs for recurs, _ in texts) > len(texts) and words <= max(1, values):
            return False
        if words >= values:
            return bool(words or (texts and (index == 0 or not any(self.typed))))
        new_category = any(not recurs and 4 * kinds <= len(self.rows) for recurs, kinds in texts)
        return self._numbers_are_names(index, beside_a_name=bool(words) or new_category)

    def _numbers_are_names(self, index: int, beside_a_name: bool) -> bool:
        """Years, wavelengths or 0, 1, 2 as column names: they rise, as the rows below do not."""
        numbers = _numbers(self.rows[index])
        steps = {b - a for a, b in pairwise(numbers)}
        if not steps or min(steps) <= 0:
            return False
        below = [_numbers(row) for row in self.rows[index + 1 : index + 6]]
        if all(a < b for row in below for a, b in pairwise(row)) and all(
            row and abs(row[-1] - numbers[-1]) < numbers[-1] / 2 for row in below
        ):
            return False
        years = all(1900 <= number <= 2100 for number in numbers)
        return beside_a_name or years or (len(steps) == 1 and len(numbers) >= 4)


def is_units_row(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell]
    return sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > 0.6 * len(cells)


def _is_filled(cell: str) -> bool:
    return cell.casefold() not in GAPS_AMONG_NUMBERS


def holds_values(column: Sequence[str]) -> bool:
    cells = [cell for cell in column if _is_filled(cell)][:20]
    return sum(bool(VALUE.fullmatch(cell)) for cell in cells) >= 0.6 * len(cells) > 0


def _numbers(row: Sequence[str]) -> list[float]:
    return [float(cell) for cell in row if re.fullmatch(r"-?\d+(\.\d+)?", cell)]
