"""Dates as people write them."""

import re

import pandas as pd

_TIME = r"([T ]+\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([AP]M|Z|UTC|[-+]\d\d:?(\d\d)?)?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}", re.IGNORECASE)
_MONTH_NAMED = re.compile(
    rf"(\d\d?[- ]{_MONTH}[- ](\d\d)?\d\d|{_MONTH} \d\d?,? \d{{4}}){_TIME}", re.IGNORECASE
)
# With a year of two digits, only some forms are dates: 1.2.10 is a version, 12-10-20 a sort code.
_YEAR_LAST = re.compile(
    rf"(?=\d+/|\d\d\.\d\d\.|\d+[-.]\d+[-.]\d{{4}})(\d\d?)([-/.])(\d\d?)\2(\d\d)?\d\d{_TIME}",
    re.IGNORECASE,
)


def is_date(text: str) -> bool:
    """Tell whether text has the form of a date."""
    return any(form.fullmatch(text) for form in (_YEAR_FIRST, _YEAR_LAST, _MONTH_NAMED))


def order_shown(values: list[str]) -> set[bool]:
    """Return the values of `day_first` that some date leaves no doubt of."""
    orders = set()
    for date in filter(None, map(_YEAR_LAST.fullmatch, values)):
        if int(date[3]) > 12:
            orders.add(False)
        elif int(date[1]) > 12 or date[2] == ".":
            orders.add(True)
    return orders


def first_ambiguous(values: list[str]) -> str | None:
    """Return a date that changes with the order of day and month."""
    dates = filter(None, map(_YEAR_LAST.fullmatch, values))
    return next((date[0] for date in dates if int(date[1]) != int(date[3])), None)


def parse(values: list[str], day_first: bool) -> pd.DatetimeIndex:
    """Return moments, in UTC where a time zone is given, with NaT for what is not a date."""

    def unambiguous(text: str) -> str | None:
        date = _YEAR_LAST.fullmatch(text)
        if date is None:
            return text if is_date(text) else None
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        return f"{month}/{day}/{text[date.end(3) + 1 :]}" if int(month) <= 12 else None

    dates = pd.Index([unambiguous(text) for text in values], dtype=object)
    moments = pd.to_datetime(dates, format="mixed", errors="coerce", utc=True)
    return moments.tz_localize(None).as_unit("us")
