"""How a text file separates and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tfs_core.errors import InputError

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
# What a cell shows when it was cut at the wrong character. A comma between digits is at home.
_MISCUT = re.compile(r'[;\t|"]|(?<!\d),|,(?!\d)|^\S*\d +[-\d]')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    quote: str = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str], first_line: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not an empty line, with the number of the line on which it starts."""
        if self.delimiter == " ":
            lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
        taken: list[str] = []

        def recorded() -> Iterator[str]:
            for text in lines:
                taken.append(text)
                yield text

        line = first_line
        try:
            for row in self._rows(recorded(), strict=False):
                if len(taken) > 1:
                    # A cell of several lines must be well quoted, or it is really the rows below
                    # a stray quotation mark.
                    next(self._rows(taken, strict=True))
                if row:
                    yield line, row
                line += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                f"a quotation mark on line {line:,} is not closed, or a cell there is longer than "
                f"{csv.field_size_limit():,} characters: correct that line."
            ) from None

    def _rows(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def guess_dialect(sample: list[str], delimiter: str | None) -> Dialect:
    """The dialect that cuts the first lines into the most even rows of the cleanest cells."""
    text = "".join(sample)
    single_quoted = re.findall(r"(?m)(?:^|[,;\t|]) ?'[^'\n]*'(?=[,;\t|]|$)", text)
    quote = "'" if '"' not in text and len(single_quoted) >= len(sample) / 2 else '"'
    candidates = [Dialect(mark, quote) for mark in (delimiter or DELIMITERS)]
    candidates += [
        replace(dialect, escape="\\")
        for dialect in candidates
        if dialect.delimiter != " " and (f"\\{dialect.delimiter}" in text or f"\\{quote}" in text)
    ]
    fits = [_fit(dialect, sample) for dialect in candidates]
    if not delimiter and _is_one_column(sample, max(fits)):
        return Dialect("\t", quote)
    return candidates[fits.index(max(fits))]


def _fit(dialect: Dialect, sample: list[str]) -> float:
    rows: list[list[str]] = []
    try:
        rows.extend(row for _, row in dialect.split(sample))
    except InputError:  # The sample may end inside a quoted cell.
        rows = rows or [line.split(dialect.delimiter) for line in sample]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    cells = [cell for row in rows for cell in row[:50]]
    clean = 1 - sum(bool(_MISCUT.search(cell)) for cell in cells) / len(cells)
    if dialect.delimiter == " ":
        # Spaces are common inside cells, so they must make a better case than other marks.
        numeric = any(re.fullmatch(r"[-+.,\deE]*\d", cell) for cell in cells)
        plausible = count > len(rows) / 2 and (numeric or len(rows[0]) == width)
        return count / len(rows) + clean - 0.3 if plausible else 0.0
    return count / len(rows) + clean if widths.total() > len(rows) / 4 else 0.0


def _is_one_column(sample: list[str], best_fit: float) -> bool:
    decimal_commas = "," not in sample[0] and all(
        re.fullmatch(r"-?\d*(,\d+)?\s*", line) for line in sample[1:]
    )
    return best_fit == 0 or (decimal_commas and not re.search(r"[;\t|]", sample[0]))
