"""Read tables as people save them."""

from rejectwidgets.data.reading.table import read_table

__all__ = ["read_table"]
