"""How a file wrote its numbers and dates, so that a queue can give them back in that form."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rejectwidgets.data.names import loosely

_SAMPLE = 100
_PLAIN = re.compile(r"[-+]?[\d.]*([eE][-+]?\d+)?|\D*")  # as we write one anyway, or no number
_PARTS = re.compile(r"([^\d.,]*)(.*\d)(\D*)")
_DATES = [
    mark.join(order).replace("Y", year) + time
    for time in ("", " %H:%M", " %H:%M:%S")
    for year in "Yy"
    for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d"))
    for mark in "./-"
]


class NumberForm(NamedTuple):
    before: str
    after: str
    decimal: str
    thousands: str
    places: int  # the fewest: no digit is ever dropped

    def write(self, value: float) -> str:
        if not math.isfinite(value):
            return str(value)
        size = float(f"{100 * abs(value):.15g}") if "%" in self.after else abs(value)
        whole, _, fraction = np.format_float_positional(size, trim="-").partition(".")
        fraction = fraction.ljust(self.places, "0")
        digits = f"{int(whole):,}".replace(",", self.thousands)
        digits += self.decimal + fraction if fraction else ""
        return f"{'-' * (value < 0)}{self.before}{digits}{self.after}"


Form = str | NumberForm  # a date's is a format for strftime


def forms_of(columns: Iterable[tuple[pa.Array, pd.Series]]) -> dict[str, Form]:
    """Find the forms of columns, each as written and as read, under their loose names."""
    forms = {}
    for cells, read in columns:
        is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
        if not (is_text and read.dtype.kind in "iufM"):
            continue
        texts = [(text or "").strip() for text in cells[:_SAMPLE].to_pylist()]
        if read.dtype.kind == "M" or not all(map(_PLAIN.fullmatch, texts[:20])):
            pairs = zip(texts, read.iloc[:_SAMPLE].tolist(), strict=True)
            known = [(text, value) for text, value in pairs if pd.notna(value)]
            if form := (_date_form if read.dtype.kind == "M" else _number_form)(known):
                forms[loosely(read.name)] = form
    return forms


def as_written(frame: pd.DataFrame, forms: Mapping[str, Form]) -> pd.DataFrame:
    """Turn the columns that have a form into text."""
    frame = frame.copy()
    for j, (name, cells) in enumerate(frame.items()):
        if (text := _written(name, cells, forms)) is not None:
            frame.isetitem(j, text)
    return frame


def has_decimal_comma(forms: Mapping[str, Form]) -> bool:
    return any(not isinstance(f, str) and NumberForm(*f).decimal == "," for f in forms.values())


def _written(name: Hashable, cells: pd.Series, forms: Mapping[str, Form]) -> pd.Series | None:
    form = forms.get(loosely(name))
    if isinstance(form, str) and cells.dtype.kind == "M":
        text = cells.dt.strftime(form)
        return text.where(pd.to_datetime(text, format=form) == cells, cells.astype("string"))
    if form is None or isinstance(form, str) or cells.dtype.kind not in "iuf":
        return None
    return cells.astype(object).map(NumberForm(*form).write, na_action="ignore")


def _date_form(known: list[tuple[str, pd.Timestamp]]) -> str | None:
    def fits(form: str) -> bool:
        return all(_unpadded(value.strftime(form)) == _unpadded(text) for text, value in known)

    return next(filter(fits, _DATES), None) if known else None


def _unpadded(date: str) -> str:
    return re.sub(r"\b0", "", date)


def _number_form(known: list[tuple[str, float]]) -> NumberForm | None:
    """Of the forms that the longest cell allows, take the one that gives most cells back."""
    parts = [found for text, value in known if value >= 0 and (found := _PARTS.fullmatch(text))]
    if not parts:
        return None
    before, digits, after = max(parts, key=lambda found: len(found[0])).groups()
    forms = [
        NumberForm(before, after, mark, group, min(len(p[2].partition(mark)[2]) for p in parts))
        for mark, group in product(".,", ["", *re.findall(r"\D", digits)[:1]])
        if mark != group
    ]
    return max(forms, key=lambda form: sum(form.write(value) == text for text, value in known))
