"""Read a whole table from a file."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from rejectwidgets.data.names import loosely
from rejectwidgets.data.opening import Source
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.forms import forms_of
from rejectwidgets.data.reading.inference import infer_types
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.origin import Origin


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] | None = None,
    extra_missing: Sequence[str] | None = None,
    quoting: bool | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, space-separated text, xlsx or Parquet, as people save them.

    The options are needed only where a file is ambiguous, and a message then names the one to give.

    Parameters
    ----------
    source : path or binary file
        Its kind is told from its content, not its name. Text may be packed with gzip, and a
        folder holds Parquet files. Those keep their own types and index; other files in it are left
        out, with a warning unless the name starts with ``.`` or ``_``.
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
    extra_missing : list of str, optional
        What stands for a missing value besides the usual marks, such as ``NA`` and ``?``.
    quoting : bool, optional
        Whether double quotes enclose cells. If not, they are part of the text.
    encoding : str, optional
        Where the detected one is wrong.

    Returns
    -------
    DataFrame
        Its ``attrs["notes"]`` lists what was skipped or read as missing. Notes that call for a
        check are also raised as a `DataWarning`.

    Raises
    ------
    InputError
        If the file is ambiguous, damaged or past the limits.

    Examples
    --------
    >>> with open("prices.csv", "w") as file:
    ...     print("item;price", "tea;2,50", "jam;3,10", sep="\\n", file=file)
    >>> rw.read_table("prices.csv")["price"].tolist()
    [2.5, 3.1]
    """
    options = Options(**{name: value for name, value in locals().items() if name != "source"})
    frame = read_quietly(source, options, notes := Notes())
    notes.warn()
    return frame


def read_quietly(source: Source, options: Options, notes: Notes) -> pd.DataFrame:
    """Read a table as `read_table` does, for a caller that shows the notes itself."""
    # The parsers are slow to load, and a script that scores a DataFrame needs none.
    from rejectwidgets.data.reading.source import open_table

    with open_table(source, options, notes) as table:
        if table.parquet is not None:
            frame = table.parquet.read()
        else:
            cells = table.whole()
            frame = infer_types(cells, table.converter)
            forms = forms_of(zip(cells.columns, (read for _, read in frame.items()), strict=True))
            replace(_origin(table.converter, table.separator), forms=forms).attach(
                frame, cells.rows
            )
    frame.attrs["notes"] = list(map(str, notes.all))
    return frame


def _origin(converter: Converter, separator: str | None) -> Origin:
    read_as_missing: dict[str, list[str]] = {}
    for mark, names in converter.notes.columns_by_mark.items():
        for name in names:
            read_as_missing.setdefault(loosely(name), []).append(mark)
    return Origin(
        separator=separator,
        decimal=converter.usual_decimal,
        missing=converter.options.marks,
        units={loosely(name): unit for name, unit in converter.units.items()},
        day_orders={loosely(name): order for name, order in converter.day_orders.items()},
        read_as_missing=read_as_missing,
    )
