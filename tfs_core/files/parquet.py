"""Parquet files."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfs_core.errors import InputError
from tfs_core.files.limits import MAX_BYTES, check_bytes, check_shape
from tfs_core.files.table import arrow_frame
from tfs_core.wording import listing, quoted

_BATCH_ROWS = 2**16
_UNVIEWED = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


def read_parquet(content: bytes, notes: list[str]) -> pd.DataFrame:
    metadata = pq.read_metadata(pa.BufferReader(content))
    check_shape(metadata.num_rows, metadata.num_columns)
    _refuse_wrapped_dates(content, metadata)
    table, nested = flat_columns(content, MAX_BYTES)
    if nested:
        notes.append(f"Left out {listing(nested)}, whose cells are lists or records.")
    return arrow_frame(
        table.replace_schema_metadata(metadata.schema.to_arrow_schema().metadata), notes
    )


def _refuse_wrapped_dates(content: bytes, metadata: pq.FileMetaData) -> None:
    """Arrow counts Spark's INT96 times in nanoseconds, which wrap round outside 1677 to 2262."""
    names = [leaf.path for leaf in metadata.schema if leaf.physical_type == "INT96"]
    file = pq.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="ms")
    for name in set(names) & set(file.schema_arrow.names):
        times = file.read([name]).column(0).cast(pa.int64())
        if (pc.max(pc.abs(times)).as_py() or 0) > 2**63 // 10**6:
            raise InputError(
                f"its column {quoted(name)} holds an INT96 date outside the years 1677 to 2262, "
                "such as 9999-12-31: blank those cells, or save the times as microseconds."
            )


def flat_columns(content: bytes, limit: int) -> tuple[pa.Table, list[str]]:
    """The columns of single values, and the names of the others.

    Refuses a file whose pages, or whose texts once each stands in its cell, pass `limit` bytes.
    The caller bounds rows and columns.
    """
    metadata = pq.read_metadata(pa.BufferReader(content))
    schema = metadata.schema.to_arrow_schema()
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
    flat = pa.schema(
        field.with_type(_UNVIEWED.get(field.type, field.type))
        for field in schema
        if field.name not in nested
    )
    file = pq.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=texts)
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
