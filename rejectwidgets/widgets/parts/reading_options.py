"""Controls for the arguments of `read_table`, and how a message names them."""

from typing import Any

import ipywidgets as w
import pandas as pd

from rejectwidgets.data.opening import Source
from rejectwidgets.data.reading.options import Either, Notes, Options
from rejectwidgets.data.reading.table import read_quietly
from rejectwidgets.widgets.parts.controls import control, dropdown, row, show

_AUTO = ("auto", "")
_YES_NO = {True: "yes", False: "no"}
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "bar"}
_USUAL_MARKS = "NA, ? and the like are missing"
# For each argument: a label, a tooltip, and the words for its values, unless it is typed.
_CONTROLS: dict[str, tuple[str, str, dict[Any, str] | None]] = {
    "sheet": ("Sheet", "The workbook's sheet", {}),
    "header": ("Header", "Whether the first row names the columns", _YES_NO),
    "separator": ("Separator", "The character between cells", _SEPARATORS),
    "decimal": ("Decimal mark", "Whether a half is 0.5 or 0,5", {".": "point", ",": "comma"}),
    "day_first": ("Day first", "Whether 01/02/2025 is in February", _YES_NO),
    "quoting": ("Quotes", "Whether double quotes enclose cells; if not, they are text", _YES_NO),
    "skip_rows": ("Rows to skip", "How many rows stand above the table", None),
    "encoding": ("Encoding", "Such as cp1250, cp1251 or cp932", None),
    "extra_missing": ("Missing", "Marks for a missing value, parted by commas, as -999", None),
}
# The page's controls for other arguments.
_ELSEWHERE = {
    "columns": "“Learn from” in the Data tab",
    "folds": "folds under “Test by” in the Data tab",
    "learning_rate": "“Learning rate” in the settings",
    "capacity": "“Most cases to review”",
    "audit": "an “Audit share (%)”",
}


def as_control(argument: str, value: object) -> str:
    """Spell an argument for the page."""
    if argument == "missing":
        return f"{as_control('extra_missing', value or None)}, and untick “{_USUAL_MARKS}”"
    if argument not in _CONTROLS:
        return _ELSEWHERE.get(argument, "")
    label, _, words = _CONTROLS[argument]
    if value is None or isinstance(value, Either):
        return f"“{label}”"
    shown = ", ".join(value) if isinstance(value, list) else (words or {}).get(value, value)
    return f"“{label}: {shown}”"


class ReadingOptions:
    """One control for each argument."""

    def __init__(self) -> None:
        self.controls = {name: _control(*about) for name, about in _CONTROLS.items()}
        self.controls["usual"] = w.Checkbox(
            True, description=_USUAL_MARKS, tooltip="Untick where they are values", indent=False
        )
        self.box = row(*self.controls.values())
        self.offer_sheets([])

    def arguments(self) -> dict[str, Any]:
        """Return those that the user has set."""
        values = {name: self.controls[name].value for name in _CONTROLS}
        n_rows, typed = values["skip_rows"].strip(), values.pop("extra_missing")
        values["skip_rows"] = int(n_rows) if n_rows.isdecimal() else n_rows
        values["encoding"] = values["encoding"].strip()
        marks = [mark for cell in typed.strip("[]").split(",") if (mark := cell.strip(" '\""))]
        if self.controls["usual"].value:
            values["extra_missing"] = marks or None
        else:
            values["missing"] = marks
        return {name: value for name, value in values.items() if value not in (None, "")}

    def read(self, source: Source, notes: Notes) -> pd.DataFrame:
        """Read a file as the controls say, and list its sheets, even if it is refused."""
        options = Options(**self.arguments())
        try:
            return read_quietly(source, options, notes)
        finally:
            self.offer_sheets(notes.sheets)

    def offer_sheets(self, names: list[str]) -> None:
        sheet, offered = self.controls["sheet"], (_AUTO, *zip(names, names, strict=True))
        if offered != sheet.options:
            sheet.options = offered
        show(sheet, len(names) > 1)

    def clear(self) -> None:
        self.offer_sheets([])
        self.controls["usual"].value = True
        for name in _CONTROLS:
            self.controls[name].value = ""


def _control(label: str, tooltip: str, words: dict[Any, str] | None) -> w.Widget:
    if words is None:
        return control(w.Text, label, tooltip, 190, placeholder="auto", continuous_update=False)
    options = [_AUTO, *((word, value) for value, word in words.items())]
    return dropdown(label, tooltip, 190 if words else 260, options=options)
