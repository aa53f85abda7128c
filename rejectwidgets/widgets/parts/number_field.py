"""A field for a number, which reads it as people write it."""

import math
import re
from collections.abc import Callable

import ipywidgets as w
import numpy as np
import traitlets

from rejectwidgets.data.reading import numbers


def typed_number(typed: str, where: str, *, whole: bool = False) -> float:
    """Read 0.5, 0,5 or €1,250.00. `where` names the field as the screen does."""
    plain, example = numbers.with_plain_signs(typed).strip(), 50 if whole else 0.5
    if not plain:
        raise ValueError(f"{where} is empty. Type a number, such as {example}.")
    unit = numbers.unit_of(plain)
    readings = [
        numbers.parse_one(plain, decimal, unit)
        for decimal in ".,"
        if re.fullmatch(numbers.pattern(decimal, unit), plain)
    ]
    # A word or a per cent sign may scale the number, as in "5 k"; a currency does not.
    if not readings or re.search(r"[\w%]", unit) or not math.isfinite(readings[0]):
        raise ValueError(
            f"{where} is “{typed}”, which is not a number. Type one such as {example}."
        )
    if whole:  # of a count, 20,000 and 20.000 are thousands
        return max(readings)
    if "," in plain and len(set(readings)) > 1:  # a point is the screen's own decimal mark
        either = " or ".join(map(number_text, readings))
        raise ValueError(f"{where} is “{typed}”, which can be read in two ways. Type {either}.")
    return readings[0]


def number_text(value: float) -> str:
    """A narrow field would cut an exponent off, so a small price is written out."""
    if 1e-12 < abs(value) < 1e-4:
        return np.format_float_positional(value, 12, fractional=False, trim="-")
    return f"{value + 0.0:.12g}"


class NumberField(w.Text):
    """In place of a FloatText, whose browser control drops a typed comma and ignores a blank.

    `value` is always a number. `Panel.on` reports a text that is none, and the field goes back.
    """

    value = traitlets.CFloat().tag(sync=True, to_json=lambda value, _: number_text(value))

    def __init__(self, *, whole: bool = False, **options: object) -> None:
        self._whole = whole
        super().__init__(**{"continuous_update": False, **options})
        self.on_refused: Callable[[ValueError], None] = lambda error: None

    def set_state(self, sync_data: dict[str, object]) -> None:
        """Take what the page sends, which is text."""
        if "value" not in sync_data:
            super().set_state(sync_data)
            return
        typed, before = str(sync_data["value"]), self.value
        try:
            bare = typed.rstrip("% ") if "%" in self.description else typed
            self.value = typed_number(bare, f"“{self.description}”", whole=self._whole)
        except ValueError as error:
            self.send_state("value")  # before the message, or it overwrites the next attempt
            self.on_refused(error)
        else:
            if self.value == before:  # a change has been sent already
                self.send_state("value")
