"""Dates as people write them."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rejectwidgets.data.reading.numbers import matches

FIRST_YEAR = 1950  # a year of two digits lies in the century from here, as in Windows
_TIME = r"([T ]+\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([AP]M|Z|UTC|[-+]\d\d:?(\d\d)?)?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# With a year of two digits, only some forms are dates: 1.2.10 is a version, 12-10-20 a sort code.
_SHORT_YEAR = r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
_YEAR_LAST = rf"{_SHORT_YEAR}|\d\d?(/\d\d?/|\.\d\d?\.|-\d\d?-)\d{{4}}"
_OTHERS = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[- ]{_MONTH}[- ](\d\d)?\d\d|{_MONTH} \d\d?,? \d{{4}}"
DURATION = r"-?\d{1,5} days \+?\d\d:\d\d:\d\d(\.\d+)?"  # as pandas writes one
_OVER_12 = r"(1[3-9]|[2-9]\d)"


def _have_form(texts: pa.Array, form: str) -> np.ndarray:
    return matches(texts, f"(?i)({form}){_TIME}")


def are_dates(texts: pa.Array) -> np.ndarray:
    """Mark the cells that have the form of a date."""
    return _have_form(texts, f"{_YEAR_LAST}|{_OTHERS}")


def have_short_year(texts: pa.Array) -> np.ndarray:
    """Mark the dates whose year has two digits."""
    return _have_form(texts, rf"{_SHORT_YEAR}|\d\d?[- ]{_MONTH}[- ]\d\d")


def need_an_order(texts: pa.Array) -> np.ndarray:
    """Mark the dates that change with the order of day and month."""
    alike = "|".join(rf"0?{n}\D0?{n}\D.*" for n in range(1, 13))
    return _have_form(texts, _YEAR_LAST) & ~matches(texts, alike)


def orders_shown(texts: pa.Array) -> set[bool]:
    """Return the values of `day_first` that some date leaves no doubt of."""
    texts = texts.filter(pa.array(_have_form(texts, _YEAR_LAST)))
    month_first = _fit_only(texts, day_first=False)
    day_first = ~month_first & (_fit_only(texts, day_first=True) | matches(texts, r"\d+\..*"))
    return {order for order, shown in ((False, month_first), (True, day_first)) if shown.any()}


def _fit_only(texts: pa.Array, day_first: bool) -> np.ndarray:
    return matches(texts, rf"{_OVER_12}\D.*" if day_first else rf"\d+\D{_OVER_12}\D.*")


def parse(texts: pa.Array, day_first: bool) -> np.ndarray:
    """Return moments, in UTC where a cell has a time zone, with NaT for what is not a date."""
    year_last = _have_form(texts, _YEAR_LAST)
    # pandas would swap the day and the month of a date that doesn't fit the order.
    usable = are_dates(texts) & ~(year_last & _fit_only(texts, not day_first))
    forms = pc.replace_substring_regex(texts, r"\d+", "0").to_numpy(zero_copy_only=False)
    cells = pd.DataFrame({"text": texts.to_numpy(zero_copy_only=False), "form": forms})
    cells = cells.assign(year_last=year_last, short=have_short_year(texts))[usable]
    moments = np.full(len(texts), np.datetime64("NaT", "us"))
    # pandas takes the format from the first cell, so the cells of each form go together.
    for (_, last, short), alike in cells.groupby(["form", "year_last", "short"]):
        with warnings.catch_warnings(action="ignore"):  # about the format that it inferred
            found = pd.to_datetime(
                alike["text"], dayfirst=bool(day_first and last), utc=True, errors="coerce"
            )
        found = found.dt.tz_localize(None)
        moments[alike.index] = _in_fixed_century(found) if short else found
    return moments


def _in_fixed_century(moments: pd.Series) -> pd.Series:
    """Undo the parser's choice of century, which depends on today's date."""
    century = pd.DateOffset(years=100)
    moments = moments.mask(moments.dt.year >= FIRST_YEAR + 100, moments - century)
    return moments.mask(moments.dt.year < FIRST_YEAR, moments + century)
