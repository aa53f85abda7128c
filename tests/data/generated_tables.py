"""Random tables whose values are known, and the files that people would save of them."""

import gzip
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tests.data.saved_forms import text, workbook

FORMATS = ("csv", "tsv", "csv.gz", "xlsx", "parquet", "folder")
MARK = "-999"
# Values that a reader takes for something else, where the last of each list is absent.
CATEGORIES = {
    "dose": ["10 mg", "20 mg", "placebo"],
    "postcode": ["1050", "8000", "0150"],
    "branch": ["007", "012", "A1"],
    "grade": ["1.5", "2.0", "none of these"],
    "flag": ["TRUE", "FALSE", "maybe"],
    "pain": ["None", "mild", "severe"],
    "country": ["NA", "DE", "ZA"],
    "cohort": ["2024-01-01", "2024-07-01", "pilot"],
    "band": ["5%", "12.5%", "<100"],
    "city": ["Zürich", "New York, NY", 'the "Big" one'],
}
MEASURES = ("float", "small", "large", "count", "marked", "kg", "percent", "money", "date", "truth")


@dataclass(frozen=True)
class Locale:
    separator: str
    decimal: str
    date: str
    missing: str

    @classmethod
    def drawn(cls, rng):
        forms = [(",", ".", "%Y-%m-%d"), (",", ".", "%m/%d/%Y"), (";", ",", "%d.%m.%Y")]
        return cls(*forms[rng.integers(3)], str(rng.choice(["", "", "NA", "?"])))


def draw_kinds(rng):
    """Return the names of some columns, each of which is also its kind."""
    return [
        *rng.choice(MEASURES, rng.integers(1, 5), replace=False).tolist(),
        *rng.choice(list(CATEGORIES), rng.integers(1, 4), replace=False).tolist(),
    ]


def draw_values(rng, kinds, n_rows, *, narrow=False):
    """Return the true values. A narrow table lacks what would tell a column's type."""
    columns = {}
    for kind in kinds:
        if kind in CATEGORIES:
            known = CATEGORIES[kind][: rng.integers(1, 3)] if narrow else CATEGORIES[kind]
            columns[kind] = rng.permutation(np.resize(np.array(known, object), n_rows))
        else:
            gaps = rng.random(n_rows) < rng.choice([0, 0.2, 1] if narrow else [0, 0.2])
            columns[kind] = pd.Series(_measures(rng, kind, n_rows)).mask(gaps)
    return pd.DataFrame(columns)


def _measures(rng, kind, n_rows):
    if kind == "date":
        return pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(400, size=n_rows), "D")
    if kind in ("count", "truth"):
        return rng.integers(9 if kind == "count" else 2, size=n_rows).astype(float)
    scale, decimals = {"small": (9, 3), "large": (9000, 2), "percent": (1, 3)}.get(kind, (90, 1))
    return np.round(rng.uniform(-scale if kind == "float" else 0, scale, n_rows), decimals)


def _cell(kind, value, locale, typed):
    """Write a value as text or, where the format has types, as one that it can hold."""
    if kind not in MEASURES:
        return value
    if pd.isna(value):
        if kind == "marked":
            return float(MARK) if typed else MARK
        return None if typed else locale.missing
    if kind == "date":
        return value if typed else value.strftime(locale.date)
    if kind == "truth":
        return bool(value) if typed else str(bool(value))
    if typed and kind not in ("kg", "money"):
        return value
    forms = {"large": "{:,.2f}", "kg": "{} kg", "percent": "{:.1%}", "money": "${:.2f}"}
    written = forms.get(kind, "{:g}").format(value)
    return written if locale.decimal == "." else written.translate(str.maketrans(",.", ".,"))


def save(values, locale, form, stem):
    """Write a table in one of the formats, and return its path."""
    path, typed = stem.with_suffix(f".{form}"), form in ("xlsx", "parquet", "folder")
    cells = {k: [_cell(k, value, locale, typed) for value in values[k]] for k in values}
    rows = [list(cells), *map(list, zip(*cells.values(), strict=True))]
    if form == "xlsx":
        path.write_bytes(workbook(cases=rows))
    elif form == "parquet":
        pd.DataFrame(cells).to_parquet(path, row_group_size=50)
    elif form == "folder":
        path.mkdir()
        for start in range(0, len(values), 50):
            part = pd.DataFrame({k: column[start : start + 50] for k, column in cells.items()})
            part.to_parquet(path / f"part.{start}.parquet")
    else:
        content = text(rows, delimiter="\t" if form == "tsv" else locale.separator)
        path.write_bytes(gzip.compress(content) if form == "csv.gz" else content)
    return path
