"""Raw rows to numbers: one small transformer for each kind of column, kept as plain values."""

from rejectwidgets.data.encoding.table import TableEncoder
from rejectwidgets.data.encoding.target import Target

__all__ = ["TableEncoder", "Target"]
