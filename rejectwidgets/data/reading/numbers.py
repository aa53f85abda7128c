"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

_FIRST_CELLS = 200
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_AFFIXES = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?(?P<number>.*?\d) ?"
    r"(?P<after>[%$€£¥₹]|(?<= )[^\W\d][^\d ]{0,7})?"
)


@cache
def _pattern(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), "[., ']".replace(decimal, "")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d\d)*({group}\d{{3}})+)"
    return re.compile(
        rf"[-+]?(({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?|(?i:inf(inity)?))", re.ASCII
    )


def split_unit(text: str) -> tuple[str, str]:
    """Part a cell into its signed digits and its unit: "($1,200)" gives "-1,200" and "$"."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    parts = _AFFIXES.fullmatch(text)
    if parts is None:
        return text, ""
    return parts["sign"] + parts["number"], parts["before"] + (parts["after"] or "")


def without_unit(texts: list[str]) -> tuple[list[str], str]:
    """Take the commonest unit off some cells; one with another unit is left as no number."""
    parts = [split_unit(text) for text in texts]
    units = Counter(unit for digits, unit in parts if digits[-1:].isdigit())
    unit = units.most_common(1)[0][0] if units else ""
    return [digits if own == unit else "" for digits, own in parts], unit


def is_number(digits: str, decimals: str = ".,") -> bool:
    """Tell whether text is a number under one of some decimal marks."""
    return any(_pattern(decimal).fullmatch(digits) for decimal in decimals)


def decimal_shown(values: list[str]) -> set[str]:
    """Return the decimal marks that some value leaves no doubt of: 1,5 does, 1,500 doesn't."""
    marks = set()
    for digits in values:
        point, comma = is_number(digits, "."), is_number(digits, ",")
        if point != comma:
            marks.add("." if point else ",")
    return marks


def parse(values: list[str], decimal: str) -> np.ndarray:
    """Return floats, with NaN for what is not a number."""
    plain = str.maketrans({".": "", ",": "", " ": "", "'": ""} | {decimal: "."})
    return np.array(
        [float(text.translate(plain)) if is_number(text, decimal) else np.nan for text in values]
    )


def parse_plain(cells: pd.Series) -> np.ndarray | None:
    """Read numbers as programs write them, at speed; return None if any cell is something else."""
    text = pa.array(cells)
    try:
        text[:_FIRST_CELLS].cast(pa.float64())  # a cast that fails is slow, so fail early
        floats = text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    values = floats.to_numpy(zero_copy_only=False)
    return values if np.isnan(values).sum() == floats.null_count else None


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Return integers where no value has a fraction or is missing."""
    whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
    return values.astype(np.int64) if whole else values


def are_codes(values: pd.Series) -> bool:
    """Tell whether digits would not survive as numbers: 007, or more than a float holds."""
    return bool(values.str.fullmatch("0[0-9]+|[0-9]{16,}").any())
