"""The apostrophe that keeps text in a CSV file from being run as a formula."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.files.quoting import quoted

# What a spreadsheet would run, behind any apostrophes. A signed number or lone sign is harmless.
_FORMULA = re.compile(r"'*(\s*(?![+-]([\d.,]+([eE][+-]?\d+)?%?)?\s*$)[=+\-@]|[\t\r])")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def without_guards(columns: list[pa.ChunkedArray], notes: list[str]) -> list[pa.ChunkedArray]:
    """The reverse of `guarded`."""
    result, example = [], None
    for column in columns:
        marked = column.filter(pc.starts_with(column, "'")).unique().to_pylist()
        guards = [text for text in marked if _FORMULA.match(text[1:])]
        # Where each has a closing apostrophe too, they are quotation marks.
        if not all(text.endswith("'") for text in guards):
            example = example or guards[0][1:]
            bare = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(column, 1))
            column = pc.if_else(pc.is_in(column, pa.array(guards)), bare, column)
        result.append(column)
    if example:
        notes.append(
            f"The apostrophe that keeps text such as {quoted(example)} from being a formula was "
            "taken off."
        )
    return result
