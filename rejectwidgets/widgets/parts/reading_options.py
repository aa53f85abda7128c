"""Controls for the arguments of `read_table`, under the names that its messages use."""

from typing import Any

import ipywidgets as w
import pandas as pd

from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.table import read_quietly
from rejectwidgets.widgets.parts.controls import control, row, show

_NO_SHEET = ("auto", None)
_YES_NO = {"auto": None, "True": True, "False": False}
_CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "header": ("Whether the first row names the columns", _YES_NO),
    "separator": (
        "The character between cells",
        {"auto": None, "comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"},
    ),
    "decimal": ("The decimal mark", {"auto": None, "point": ".", "comma": ","}),
    "day_first": ("Whether 01/02/2025 is in February", _YES_NO),
    "quoting": ("Whether double quotes enclose cells; if not, they are text", _YES_NO),
}
_TYPED = {
    "skip_rows": "How many rows stand above the table",
    "encoding": "Such as cp1250, cp1251 or cp932",
    "missing": "Further marks for a missing value, parted by commas, such as -999",
}


class ReadingOptions:
    """One control for each argument."""

    def __init__(self) -> None:
        self._sheet = control(w.Dropdown, "sheet", "The workbook's sheet", 260, options=[_NO_SHEET])
        self._usual_marks = w.Checkbox(
            True,
            description="NA, ? and the like are missing",
            tooltip="Untick where they are real values",
            indent=False,
        )
        choices = {
            key: control(w.Dropdown, key, tooltip, 170, options=list(choices))
            for key, (tooltip, choices) in _CHOICES.items()
        }
        typed = {
            key: control(w.Text, key, tooltip, 170, placeholder="auto", continuous_update=False)
            for key, tooltip in _TYPED.items()
        }
        self.controls = {"sheet": self._sheet, **choices, **typed, "usual": self._usual_marks}
        self.box = row(*self.controls.values())
        self._offer_sheets([])

    def given(self) -> dict[str, Any]:
        """Return the arguments that the user has set."""
        given = {"sheet": self._sheet.value}
        given |= {key: _CHOICES[key][1][self.controls[key].value] for key in _CHOICES}
        given |= {key: self.controls[key].value.strip() or None for key in _TYPED}
        if (given["skip_rows"] or "").isdecimal():
            given["skip_rows"] = int(given["skip_rows"])
        typed = given.pop("missing") or ""
        marks = [mark for cell in typed.strip("[]").split(",") if (mark := cell.strip(" '\""))]
        if self._usual_marks.value and typed != "[]":
            given["extra_missing"] = marks or None
        else:
            given["missing"] = marks
        return {key: value for key, value in given.items() if value is not None}

    def read(self, source: Any) -> tuple[pd.DataFrame, Notes]:
        """Read a file as the controls say, and list its sheets, even if it is refused."""
        options, notes = Options(**self.given()), Notes()
        try:
            return read_quietly(source, options, notes)
        finally:
            self._offer_sheets(notes.sheets)

    def _offer_sheets(self, names: list[str]) -> None:
        offered = (_NO_SHEET, *((name, name) for name in names))
        if offered != self._sheet.options:
            self._sheet.options = offered
        show(self._sheet, len(names) > 1)

    def clear(self) -> None:
        self._offer_sheets([])
        self._usual_marks.value = True
        for key in (*_CHOICES, *_TYPED):
            self.controls[key].value = "auto" if key in _CHOICES else ""
