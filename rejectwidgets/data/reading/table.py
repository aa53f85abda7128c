"""Read a whole table from a file."""

import os
import warnings
from collections.abc import Sequence
from typing import BinaryIO

import pandas as pd

from rejectwidgets.data.limits import check_size, check_width
from rejectwidgets.data.opening import opened
from rejectwidgets.data.reading.options import Notes, Options


def read_table(
    source: str | os.PathLike[str] | BinaryIO,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, space-separated text, xlsx or Parquet, as people save them.

    The options are needed only where a file is ambiguous, and a message then names the one to give.

    Parameters
    ----------
    source : path or binary file
        Its kind is told from its content, not its name.
    sheet : str, optional
        The sheet of a workbook.
    header : bool, optional
        Whether the table's first row names the columns. If not, they are numbered from 0.
    skip_rows : int, optional
        How many rows stand above the table.
    separator : str, optional
        The character between cells.
    decimal : {".", ","}, optional
        The decimal mark.
    day_first : bool, optional
        Whether 01/02/2025 is in February.
    missing : list of str, optional
        All that stands for a missing value, besides an empty cell.
    encoding : str, optional
        Needed for text that is not UTF-8, UTF-16 or Western Windows (cp1252).

    Returns
    -------
    DataFrame
        Its ``attrs["notes"]`` lists what was skipped or read as missing. Notes that call for a
        check are also raised as warnings.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged or past the limits.
    """
    options = Options(
        sheet=sheet,
        header=header,
        skip_rows=skip_rows,
        separator=separator,
        decimal=decimal,
        day_first=day_first,
        missing=missing,
        encoding=encoding,
    )
    frame, notes = read_quietly(source, options)
    for doubt in notes.doubts:
        warnings.warn(doubt, stacklevel=2)
    return frame


def read_quietly(source: object, options: Options) -> tuple[pd.DataFrame, Notes]:
    """Read a table as `read_table` does, for a caller that shows the notes itself."""
    # The parsers are slow to load, and a script that scores a DataFrame needs none.
    from rejectwidgets.data.reading.source import TableSource, read_parquet

    with opened(source) as file:
        check_size(file.seek(0, os.SEEK_END))
        table = TableSource(file, options)
        if table.parquet is not None:
            about = table.parquet.metadata
            check_width(about.num_columns)
            check_size(8 * about.num_columns * about.num_rows)
            frame = read_parquet(table.parquet)
        else:
            frame = table.converter.convert_all(pd.concat(table)).reset_index(drop=True)
    frame.attrs["notes"] = table.notes.all
    return frame, table.notes
