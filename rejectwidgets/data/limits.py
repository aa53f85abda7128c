"""How large a table may be. Past these, work is refused at once, before memory runs out."""

from rejectwidgets.notices import InputError, Notice

MAX_FILE_BYTES = 2 * 1024**3  # for a table that is read whole
MAX_MODEL_BYTES = 2 * 1024**3  # unpacked
MAX_COLUMNS = 5000
MAX_CLASSES = 200


def check_width(n_columns: int) -> None:
    """Refuse a table with too many columns."""
    if n_columns > MAX_COLUMNS:
        cause = f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}."
        remedy = "Keep the columns that matter, with one row for each case."
        raise InputError(Notice("too wide", cause, remedy))


def check_size(n_bytes: int) -> None:
    """Refuse a file that is too large to hold in memory."""
    if n_bytes > MAX_FILE_BYTES:
        size, limit = n_bytes / 1024**3, MAX_FILE_BYTES / 1024**3
        cause = f"The table takes {size:.1f} GB, and the limit is {limit:g} GB."
        remedy = "Train on a sample of its rows, or split it. {code} scores CSV of any size."
        raise InputError(Notice("too large", cause, remedy, {"code": "`rejectwidgets decide`"}))
