"""Parquet files."""

from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfs_core.files.limits import MAX_BYTES, check_bytes, check_shape
from tfs_core.files.table import arrow_frame
from tfs_core.wording import listing

_BATCH_ROWS = 2**16
_UNVIEWED = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


def read_parquet(content: bytes, notes: list[str]) -> pd.DataFrame:
    metadata = pq.read_metadata(pa.BufferReader(content))
    check_shape(metadata.num_rows, metadata.num_columns)
    table, nested = flat_columns(content, MAX_BYTES)
    if nested:
        notes.append(f"Left out {listing(nested)}, whose cells are lists or records.")
    return arrow_frame(table, notes)


def flat_columns(content: bytes, limit: int) -> tuple[pa.Table, list[str]]:
    """The columns of single values, and the names of the others.

    Refuses a file whose pages, or whose texts once each stands in its cell, pass `limit` bytes.
    The caller bounds rows and columns.
    """
    # In Arrow's usual nanoseconds, Spark's 9999-12-31 would wrap round.
    opened = partial(pq.ParquetFile, pa.BufferReader(content), coerce_int96_timestamp_unit="us")
    metadata, schema = (file := opened()).metadata, file.schema_arrow
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    leaves = [metadata.schema.column(leaf) for leaf in range(metadata.num_columns)]
    chunks = [[group.column(leaf) for group in groups] for leaf in range(len(leaves))]
    check_bytes(sum(chunk.total_uncompressed_size for row in chunks for chunk in row), limit)
    check_bytes(sum(max(0, leaf.length) for leaf in leaves) * metadata.num_rows, limit)

    # Texts stay in their dictionary until it is known how large they are when written out.
    texts = [
        leaf.path
        for leaf, row in zip(leaves, chunks, strict=True)
        if leaf.physical_type == "BYTE_ARRAY" and any(chunk.has_dictionary_page for chunk in row)
    ]
    nested = [field.name for field in schema if pa.types.is_nested(_stored(field.type))]
    fields = [f.with_type(_UNVIEWED.get(f.type, f.type)) for f in schema if f.name not in nested]
    flat = pa.schema(fields, schema.metadata)
    file = opened(metadata=metadata, read_dictionary=texts)
    delta = any("DELTA_BYTE_ARRAY" in chunk.encodings for row in chunks for chunk in row)
    batches, size, rows = [], 0, 0
    for batch in file.iter_batches(
        64 if delta else _BATCH_ROWS, columns=flat.names if nested else None, use_threads=False
    ):
        size, rows = size + sum(map(_text_bytes, batch.columns)), rows + len(batch)
        check_bytes(size, limit)
        if rows > metadata.num_rows:
            raise ValueError("more rows than the file declares")
        batches.append(batch)
    return pa.Table.from_batches(batches).cast(flat) if batches else flat.empty_table(), nested


def _stored(kind: pa.DataType) -> pa.DataType:
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind


def _text_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return 0 if pa.types.is_primitive(column.type) else column.nbytes
