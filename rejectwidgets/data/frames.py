"""Tables of other libraries, as pandas holds them."""

import os
from typing import Any

import pandas as pd
import pyarrow as pa

from rejectwidgets.data.reading import read_table
from rejectwidgets.data.reading.options import in_read_table


def is_path(rows: Any) -> bool:
    return isinstance(rows, str | os.PathLike)


def is_dask(rows: Any) -> bool:
    return hasattr(type(rows), "map_partitions")


def in_pandas(rows: Any) -> Any:
    """Convert a polars or Arrow table, keeping its column names; return anything else as it is."""
    if isinstance(rows, pd.DataFrame | pd.Series):
        return rows
    if hasattr(rows, "collect_schema") and hasattr(rows, "collect"):  # a lazy polars frame
        rows = rows.collect()
    if is_dask(rows):
        raise TypeError("Only a rule's decide takes a Dask DataFrame. Call .compute() on it first.")
    if hasattr(rows, "to_pandas"):
        return rows.to_pandas()
    return pa.table(rows).to_pandas() if hasattr(rows, "__arrow_c_stream__") else rows


def as_frame(rows: Any) -> Any:
    """As `in_pandas`, and read a path whole."""
    if not is_path(rows):
        return in_pandas(rows)
    with in_read_table():
        return read_table(rows)
