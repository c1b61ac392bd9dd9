"""Past the limits a file is refused before it can exhaust memory or time."""

import gzip
import io
import struct
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from tests.files.capped import outcomes_under_caps
from tfs_core import InputError, read_table
from tfs_core.files.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, MEGABYTE


def workbook(cells):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for row, column, value in cells:
            sheet.write(row, column, value)
    return file.getvalue()


def padded_workbook():
    file = io.BytesIO(workbook([(0, 0, 1)]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * (MAX_BYTES + 1))
    return file.getvalue()


def matlab(**variables):
    file = io.BytesIO()
    scipy.io.savemat(file, variables)
    return file.getvalue()


def inflating_matlab():
    packed = zlib.compress(struct.pack("<II", 14, MAX_BYTES) + bytes(MAX_BYTES), 1)
    return matlab() + struct.pack("<II", 15, len(packed)) + packed


def matlab_declaring_a_huge_inner_cell():
    content = matlab(s={"c": np.full((3, 7), 1.0, dtype=object)})
    return content.replace(struct.pack("<ii", 3, 7), struct.pack("<ii", 4_000, 7_000))


def parquet(column):
    file = io.BytesIO()
    pq.write_table(pa.table({"x": column}), file, compression="zstd", store_schema=False)
    return file.getvalue()


def oversized_files():
    """Each with the limit that it passes."""
    attributes = "".join(f"@attribute a{n} numeric\n" for n in range(10_000))
    long_text = pa.DictionaryArray.from_arrays(np.zeros(500_000, np.int8), ["x" * 100_000])
    return {
        "long.csv": (b"a,b\n" + b"1,2\n" * (MAX_ROWS + 1_000), "rows"),
        "wide.csv": (b"1," * MAX_COLUMNS + b"1\n", "columns"),
        "ragged.csv": (b"a,b\n" + b"1,2\n" * 100_000 + b"1," * 15_000, "cells"),
        "inflating.csv.gz": (gzip.compress(b"1" * MEGABYTE) * 4_000, "MB"),
        "corners.xlsx": (workbook([(0, 0, 1), (999_999, 16_000, 1)]), "cells"),
        "shared.xlsx": (workbook((row, 0, "x" * 32_000) for row in range(7_000)), "MB"),
        "inflating.xlsx": (padded_workbook(), "MB"),
        "inflating.mat": (inflating_matlab(), "MB"),
        "sparse.mat": (matlab(X=scipy.sparse.csc_matrix((900_000, 15_000))), "cells"),
        "cells.mat": (matlab_declaring_a_huge_inner_cell(), "cells"),
        "long.parquet": (parquet(pa.nulls(MAX_ROWS + 1, pa.int8())), "rows"),
        "dictionary.parquet": (parquet(long_text), "MB"),
        "wide.libsvm": (b"1 1:1 4000000000:1\n", "columns"),
        "sparse.libsvm": (b"1 19000:1\n" * 100_000, "cells"),
        "sparse.arff": (f"@relation r\n{attributes}@data\n".encode() + b"{}\n" * 100_000, "cells"),
    }


def test_oversized_files_are_refused_under_caps_on_memory_and_time(tmp_path):
    files = oversized_files()
    outcomes = outcomes_under_caps("read_table", {n: c for n, (c, _) in files.items()}, tmp_path)
    for name, (_, unit) in files.items():
        assert name in outcomes[name]
        assert outcomes[name].split("limit of ")[-1].split()[1].strip(",:") == unit, outcomes[name]


def test_a_large_file_is_refused_by_its_size_alone(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="200 MB"):
        read_table(tmp_path / "large.csv")


def test_a_table_at_the_row_limit_is_read():
    assert read_table(b"Title\na,b\n" + b"1,2\n" * MAX_ROWS).frame.shape == (MAX_ROWS, 2)
