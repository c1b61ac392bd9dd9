"""What the reader gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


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
