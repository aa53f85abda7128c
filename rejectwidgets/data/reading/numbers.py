"""Numbers as people write them. The patterns serve both Python and Arrow, which is faster."""

import re
import unicodedata
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FIRST_CELLS = 100
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_CURRENCIES = "$€£¥₹"
_WORD = "[A-Za-z\u00aa-\u1fff\u3040-\ud7a3][^0-9 )]{0,7}"
_UNIT = re.compile(rf"[-+(]?([{_CURRENCIES}]?).*?[0-9](?: ?([%{_CURRENCIES}])| ({_WORD}))?[-)]?")


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Mark the cells that a pattern matches whole."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def with_plain_signs(text: str) -> str:
    """Write digits, spaces and minus signs as a keyboard does."""
    return unicodedata.normalize("NFKC", text).translate(_SIGNS)


def unit_of(text: str) -> str:
    """Return the unit of a number: "($1,200)" gives "$", and "7 kg" gives "kg"."""
    parts = _UNIT.fullmatch(text)
    return "".join(filter(None, parts.groups())) if parts else ""


@cache
def pattern(decimal: str, unit: str | None = None) -> str:
    """Match a number that is bare or has the unit; any unit, if that is None."""
    point, group = re.escape(decimal), "[., ']".replace(decimal, "")
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{2}})*({group}[0-9]{{3}})+)"
    digits = rf"(({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf(inity)?))"
    if unit is None:
        before, after = f"[{_CURRENCIES}]", f" ?[%{_CURRENCIES}]| {_WORD}"
    else:
        before, word = map(re.escape, _currency_and_word(unit))
        after = f" ?{before}| ?%" if word == "%" else f" ?{before}| {word}"
    amount = f"({before})? ?{digits}({after})?"
    return rf"[-+]?{amount}|\({amount}\)|{amount}-" + (f"|({before})-{digits}" if before else "")


def _currency_and_word(unit: str) -> tuple[str, str]:
    word = unit.lstrip(_CURRENCIES)
    return unit.removesuffix(word), word


def parse(texts: pa.Array, decimal: str, unit: str) -> np.ndarray:
    """Return floats, with NaN for what is not a number, or has another unit. 5% is 0.05."""
    digits = pc.if_else(matches(texts, pattern(decimal, unit)), texts, None)
    for part in _separators_and_unit(decimal, unit):
        digits = pc.replace_substring(digits, part, "")
    negative = pc.match_substring_regex(digits, r"^[-(]|-$").fill_null(False)
    digits = pc.replace_substring(pc.utf8_trim(digits, "()+-"), decimal, ".")
    values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.where(negative.to_numpy(zero_copy_only=False), -values, values)
    return np.where(matches(texts, ".*%.?"), values / 100, values) if "%" in unit else values


def parse_one(text: str, decimal: str, unit: str) -> float:
    """As `parse`, for one cell that matches the pattern. Arrow is slow to start."""
    for part in _separators_and_unit(decimal, unit):
        text = text.replace(part, "")
    value = float(text.strip("()+-").replace(decimal, ".")) / (100 if "%" in unit else 1)
    return -value if text[0] in "-(" or text[-1] == "-" else value


def _separators_and_unit(decimal: str, unit: str) -> list[str]:
    """What stands in a number besides its digits, its sign and its decimal mark."""
    currency, word = _currency_and_word(unit)
    suffix = word if word in ("", "%") else f" {word}"
    return list(filter(None, [suffix, currency, *"., '".replace(decimal, "")]))


def hold(texts: pa.Array, sign: str) -> bool:
    """Tell whether any cell holds a sign. One search of all their bytes mostly settles it."""
    letters = bytes(texts.buffers()[2] or b"")
    return sign.encode() in letters and pc.match_substring(texts, sign).true_count > 0


def parse_plain(texts: pa.Array, decimal: str | None) -> np.ndarray | None:
    """Read numbers as programs write them, at speed; return None if any cell is something else."""
    if decimal != "." and hold(texts, "."):
        return None
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    try:
        texts[:_FIRST_CELLS].cast(pa.float64())  # a cast that fails is slow, so fail early
        values = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values if np.isnan(values).sum() == texts.null_count else None


def marked_missing(marks: list[str]) -> np.ndarray:
    """Return the marks that are numbers, so that -999 also stands for -999.0."""
    values = np.asarray(pd.to_numeric([m.replace(",", ".") for m in marks], errors="coerce"), float)
    return values[~np.isnan(values)]


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Return integers where no value has a fraction or is missing."""
    whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
    return values.astype(np.int64) if whole else values


def are_codes(texts: pa.Array) -> bool:
    """Tell whether digits would not survive as numbers: 007, or more than a float holds."""
    return bool(matches(texts, " *(0[0-9]+|[0-9]{16,}) *").any())
