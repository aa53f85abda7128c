"""Single values, labels and costs as JSON, and back."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rejectwidgets.core.costs import Costs
from rejectwidgets.core.labels import plain
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.storage.archive import Document

Json = str | int | float | list["Json"] | dict[str, "Json"] | None

# pandas 2.2 renamed these frequencies. Only years have no name that every version reads.
_FREQUENCIES = {"H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_FREQUENCIES |= dict.fromkeys("AY", pd.Period("2000").freqstr[0])
_READERS: dict[str, Callable[..., object]] = {
    "na": lambda: pd.NA,
    "nat": lambda: pd.NaT,
    "float": float,
    "decimal": Decimal,
    "bytes": bytes.fromhex,
    "path": Path,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "moment": lambda text, unit, zone: pd.Timestamp(text, tz=zone).as_unit(unit),
    "duration": lambda text, unit: pd.Timedelta(text).as_unit(unit),
    "period": lambda ordinal, name: pd.Period(ordinal=ordinal, freq=local_frequency(name)),
    "interval": pd.Interval,
    "tuple": lambda *items: items,
    "dict": lambda *pairs: dict(pairs),
}


def write_value(value: object) -> Json:
    """Write a cell or a name. One that JSON lacks becomes ``{its kind: [its parts]}``."""
    value = value if isinstance(value, np.timedelta64) else plain(value)  # NumPy's is a number
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list | np.ndarray):
        return list(map(write_value, value))
    kind, *parts = _kind_and_parts(value)
    return {kind: write_value(parts)}


def read_value(saved: Json) -> Any:
    if isinstance(saved, dict):
        [(kind, parts)] = saved.items()
        return _READERS[kind](*read_value(parts))
    return list(map(read_value, saved)) if isinstance(saved, list) else saved


def local_frequency(name: str) -> str:
    """Spell a period's frequency as this version of pandas does."""
    return re.sub(r"(?<![A-Z])[AYHTSLUN](?![A-Z])", lambda old: _FREQUENCIES[old[0]], name)


def _kind_and_parts(value: object) -> tuple[str, *tuple[object, ...]]:
    if isinstance(value, datetime | np.datetime64):
        value = pd.Timestamp(value)
    elif isinstance(value, timedelta | np.timedelta64):
        value = pd.Timedelta(value)
    if value is pd.NA or value is pd.NaT:
        return ("na" if value is pd.NA else "nat",)
    match value:
        case float() | Decimal():
            return "float" if isinstance(value, float) else "decimal", str(value)
        case bytes():
            return "bytes", value.hex()
        case PurePath():
            return "path", value.as_posix()
        case pd.Timestamp():
            zone = value.tz and pa.lib.tzinfo_to_string(value.tz)
            return "moment", value.isoformat(), value.unit, zone
        case date() | time():
            return "date" if isinstance(value, date) else "time", value.isoformat()
        case pd.Timedelta():
            return "duration", str(value), value.unit
        case pd.Period():
            return "period", value.ordinal, value.freqstr
        case pd.Interval():
            return "interval", value.left, value.right, value.closed
        case tuple():
            return "tuple", *value
        case dict():
            return "dict", *map(list, value.items())
    cause = f"A {type(value).__name__} can't be saved."
    raise InputError(Notice("not storable", cause, "Give text or numbers in its place."))


def write_names(names: Iterable[object]) -> list[Any]:
    """Check that labels or column names come back from JSON as they are."""
    names = list(map(plain, names))
    for name in names:
        if not (isinstance(name, str | int) or (isinstance(name, float) and math.isfinite(name))):
            cause = (
                f"The label or column name {name!r} can't be saved: it must be text, a number or "
                "a truth value."
            )
            remedy = "Turn them into text, and train again. {code} does that."
            raise InputError(Notice("not storable", cause, remedy, {"code": ".astype(str)"}))
    return names


def write_costs(costs: Costs) -> Document:
    shared = {"reject": costs.reject, "reviewer_error": costs.reviewer_error}
    if costs.matrix is None:
        return {"error": costs.error, "correct": costs.correct, **shared}
    return {"matrix": costs.matrix, "labels": costs.labels and write_names(costs.labels), **shared}


def read_costs(saved: Document) -> Costs:
    return Costs.from_matrix(**saved) if "matrix" in saved else Costs(**saved)


def write_pairs(by_class: Mapping[Any, Any]) -> list[list[Any]]:
    """A JSON object's keys are text, and a class need not be."""
    return [write_names(pair) for pair in by_class.items()]
