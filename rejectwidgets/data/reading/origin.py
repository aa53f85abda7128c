"""What `read_table` knew of a file that its frame no longer shows. It travels in `attrs`."""

import json
import zlib
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pandas as pd

from rejectwidgets.data.names import loosely
from rejectwidgets.data.reading.forms import Form
from rejectwidgets.data.values import ROW, text_of

_KEY = "origin"
_CHECKED_ROWS, _CHECKED_COLUMNS = 20, 20


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Columns are keyed by their loose names, as new rows are matched."""

    separator: str | None = None
    decimal: str | None = "."
    missing: list[str] = field(default_factory=list)  # the marks that the user named
    units: dict[str, str] = field(default_factory=dict)
    day_orders: dict[str, bool] = field(default_factory=dict)  # whether the day came first
    read_as_missing: dict[str, list[str]] = field(default_factory=dict)  # the reader's own choices
    forms: dict[str, Form] = field(default_factory=dict)  # how numbers and dates were written
    row_offsets: list[tuple[int, int]] = field(default_factory=list)  # from each label on
    checksums: list[tuple[int, int]] = field(default_factory=list)  # of a few rows, by label

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Origin":
        """Return a frame's origin; an empty one where it did not come from `read_table`."""
        saved = frame.attrs.get(_KEY)
        is_ours = isinstance(saved, str) and saved.startswith('{"separator"')
        return cls(**json.loads(saved)) if is_ours else cls()

    def attach(self, frame: pd.DataFrame, rows: pd.Index) -> None:
        """Keep this with a frame that was just read from some rows of a file."""
        offsets = rows.to_numpy() - np.arange(len(rows))
        changes = np.flatnonzero(np.diff(offsets, prepend=-1))
        checked = np.linspace(0, len(frame) - 1, min(len(frame), _CHECKED_ROWS), dtype=int).tolist()
        replace(
            self,
            row_offsets=np.c_[changes, offsets[changes]].tolist(),
            checksums=[(label, _checksum(frame, label)) for label in checked],
        ).keep_with(frame)

    def keep_with(self, frame: pd.DataFrame) -> None:
        kept = {key: value for key, value in asdict(self).items() if value or key != "forms"}
        frame.attrs[_KEY] = json.dumps(kept)  # as text: pandas copies attrs at every step

    def unit(self, name: Hashable) -> str:
        return self.units.get(loosely(name), "") if self.units else ""

    def forms_for(self, frame: pd.DataFrame) -> dict[str, Form]:
        """Return the forms, unless the frame has been changed since it was read."""
        return self.forms if not self.checksums or self.numbers_rows_of(frame) else {}

    def numbers_rows_of(self, frame: pd.DataFrame) -> bool:
        """Tell whether a frame's index still counts the file's cases, as it was read."""
        if not (frame.index.is_unique and frame.index.dtype == np.int64):
            return False
        kept = [(label, value) for label, value in self.checksums if label in frame.index]
        return bool(kept) and all(_checksum(frame, label) == value for label, value in kept)

    def row_numbers(self, labels: pd.Index) -> pd.Index:
        """Return the numbers that a spreadsheet gives to the rows with some labels."""
        starts, offsets = np.array(self.row_offsets).T
        return (labels + offsets[np.searchsorted(starts, labels, side="right") - 1]).rename(ROW)


def _checksum(frame: pd.DataFrame, label: int) -> int:
    cells = frame.iloc[frame.index.get_loc(label), :_CHECKED_COLUMNS]
    return zlib.crc32(repr(["" if pd.isna(c) is True else text_of(c) for c in cells]).encode())
