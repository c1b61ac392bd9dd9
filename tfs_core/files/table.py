"""What the reader gives."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.wording import listing


@dataclass(frozen=True, eq=False)
class Table:
    """A file's table. `notes` says all that was guessed or skipped."""

    frame: pd.DataFrame
    notes: list[str]
    name: str
    doubtful: list[int] = field(default_factory=list)
    """The lines that only look like units or totals, which `drop_doubtful` leaves out."""
    written: Mapping[str, pa.ChunkedArray] = field(default_factory=dict, repr=False)
    """By column, the cells as the file spells them."""

    def as_written(self, columns: Iterable[str]) -> pd.DataFrame:
        """`frame`, with the file's own text in those of `columns` that an export would respell.

        So `NA` and `1.50` pass unchanged through what does not use them.
        """
        texts = {
            name: pc.if_else(pc.equal(cells, ""), None, cells).to_pandas()
            for name in columns
            if (cells := self.written.get(name)) is not None
            and not cells.equals(_exported(self.frame[name]))
        }
        if not texts:
            return self.frame
        return pd.DataFrame({name: texts.get(name, own) for name, own in self.frame.items()})


def _exported(column: pd.Series) -> pa.ChunkedArray:
    cells = pa.chunked_array(
        pa.array(column if column.dtype.kind in "iuf" else column.astype("str"))
    )
    return cells.cast(pa.string()).fill_null("")


def unique_names(cells: Sequence[str], notes: list[str]) -> list[str]:
    """Names on one line each. A blank one is made up, and a repeated one is numbered."""
    given = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    taken, names = set(given), []
    copies: Counter[str] = Counter()
    for position, cell in enumerate(given, start=1):
        stem = name = cell or f"column_{position}"
        if not cell or copies[stem]:
            while name in taken:
                copies[stem] += 1
                name = f"{stem}_{max(2, copies[stem])}"
        copies[stem] = max(1, copies[stem])
        taken.add(name)
        names.append(name)
    made = [name for name, cell in zip(names, given, strict=True) if name != cell]
    if made and any(given):
        notes.append(f"Columns with a blank or repeated name were called {listing(made)}.")
    return names
