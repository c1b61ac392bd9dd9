"""From a file to a `Table`."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: list[str]
    name: str


def read_table(
    file: str | os.PathLike[str] | bytes | IO[bytes],
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Table:
    if isinstance(file, str | os.PathLike):
        name, content = name or Path(file).name, Path(file).read_bytes()
    else:
        content = file if isinstance(file, bytes) else file.read()
    first = content.split(b"\n", 1)[0].decode(errors="replace")
    frame = pd.read_csv(
        io.BytesIO(content),
        sep=delimiter or max(",;\t|", key=first.count),
        decimal=decimal or ".",
        header=None if header is False else 0,
        encoding=encoding,
        na_values=["?"],
    )
    return Table(frame, [], name or "table")


def list_sheets(file: str | os.PathLike[str] | bytes | IO[bytes]) -> list[str]:
    return []
