"""Controls for the arguments of `read_table`, under the names that its messages use."""

from typing import Any

import ipywidgets as w

from rejectwidgets.widgets.parts.controls import control, row

_YES_NO = {"auto": None, "True": True, "False": False}
_CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "header": ("Whether the first row names the columns", _YES_NO),
    "separator": (
        "The character between cells",
        {"auto": None, "comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"},
    ),
    "decimal": ("The decimal mark", {"auto": None, "point": ".", "comma": ","}),
    "day_first": ("Whether 01/02/2025 is in February", _YES_NO),
}
_TYPED = {
    "sheet": "The name of a workbook's sheet",
    "skip_rows": "How many rows stand above the table",
    "missing": "All that stands for a missing value, parted by commas; [] for nothing",
    "encoding": "Such as cp1250, cp1251 or cp932",
}


class ReadingOptions:
    """One control for each argument."""

    def __init__(self) -> None:
        self.controls = {
            key: control(w.Dropdown, key, tooltip, 170, options=list(choices))
            for key, (tooltip, choices) in _CHOICES.items()
        } | {
            key: control(w.Text, key, tooltip, 170, placeholder="auto", continuous_update=False)
            for key, tooltip in _TYPED.items()
        }
        self.box = row(*self.controls.values())

    def given(self) -> dict[str, Any]:
        """Return the arguments that the user has set."""
        given = {key: _CHOICES[key][1][self.controls[key].value] for key in _CHOICES}
        given |= {key: self.controls[key].value.strip() or None for key in _TYPED}
        if (given["skip_rows"] or "").isdecimal():
            given["skip_rows"] = int(given["skip_rows"])
        if given["missing"] is not None:
            marks = (mark.strip(" '\"") for mark in given["missing"].strip("[]").split(","))
            given["missing"] = [mark for mark in marks if mark]
        return {key: value for key, value in given.items() if value is not None}

    def clear(self) -> None:
        for key, field in self.controls.items():
            field.value = "auto" if key in _CHOICES else ""
