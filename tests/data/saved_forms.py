"""One small table, and the ways in which people save it."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd


def loans(n_rows=40):
    rng = np.random.default_rng(0)
    score = np.round(rng.normal(size=n_rows), 3)
    frame = pd.DataFrame(
        {
            "case": [f"C{1000 + i}" for i in range(n_rows)],
            "opened": pd.date_range("2024-01-05", periods=n_rows, freq="5D", unit="us"),
            "amount": np.round(rng.uniform(5, 9000, n_rows), 2),
            "age": rng.integers(18, 80, n_rows),
            "score": score,
            "city": rng.choice(["Zürich", "São Paulo", "Köln", "New York, NY"], n_rows),
            "insured": rng.random(n_rows) < 0.5,
            "outcome": np.where(score + rng.normal(size=n_rows) / 2 > 0, "good", "bad"),
        }
    )
    frame.loc[[3, 9], "score"] = np.nan
    return frame


LOANS = loans()


def cells(missing="", **writers):
    """Return the header and the rows as text, with some columns written another way."""
    writers = {"opened": "{:%Y-%m-%d}".format} | writers
    columns = [
        [name, *(missing if pd.isna(v) else writers.get(name, str)(v) for v in LOANS[name])]
        for name in LOANS
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def text(rows=None, encoding="utf-8", **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows or cells())
    return file.getvalue().encode(encoding)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def comma(value):
    return str(value).replace(".", ",")


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


HEAD, *BODY = cells()
TYPED = [HEAD, *LOANS.astype(object).where(LOANS.notna(), None).to_numpy().tolist()]
PARQUET = LOANS.to_parquet()

FORMS = {
    "clean": text(),
    "windows line ends": text(lineterminator="\r\n"),
    "old mac line ends": text(lineterminator="\r"),
    "no last line end": text()[:-1],
    "byte-order mark": text(encoding="utf-8-sig"),
    "windows code page": text(encoding="cp1252"),
    "excel unicode text": text(encoding="utf-16", delimiter="\t", lineterminator="\r\n"),
    "decomposed accents": unicodedata.normalize("NFD", text().decode()).encode(),
    "semicolons": text(delimiter=";"),
    "tabs": text(delimiter="\t"),
    "bars": text(delimiter="|"),
    "spaces": text(cells("NA"), delimiter=" "),
    "everything quoted": text(quoting=csv.QUOTE_ALL),
    "spaces around quoted cells": "".join(
        " , ".join(f'"{cell}"' for cell in row) + " \n" for row in cells()
    ).encode(),
    "single quotes": text(quotechar="'", quoting=csv.QUOTE_ALL),
    "a null character": text().replace(b"good", b"good\0", 1),
    "gzip": gzip.compress(text()),
    "separator line": b"sep=;\n" + text(delimiter=";"),
    "separator after each row": text([[*row, ""] for row in cells()]),
    "stray spaces": text([[f" {cell}\xa0 " for cell in row] for row in cells()], delimiter=";"),
    "decimal commas": text(cells(amount=comma, score=comma), delimiter=";"),
    "quoted decimal commas": text(cells(amount=comma, score=comma)),
    "german excel": text(
        cells(amount=german, score=comma, opened="{:%d.%m.%Y}".format), "cp1252", delimiter=";"
    ),
    "thousands commas": text(cells(amount="{:,.2f}".format)),
    "currency": text(cells(amount="${:,.2f}".format)),
    "units": text(cells(age="{} years".format)),
    "exponents": text(cells(amount="{:.6e}".format)),
    "whole numbers with a point": text(cells(age="{}.0".format)),
    "minus sign": text(cells(score=lambda v: str(v).replace("-", "−"))),
    "negatives in brackets": text(cells(score=lambda v: f"({-v})" if v < 0 else str(v))),
    "upper-case truth": text(cells(insured=lambda v: str(v).upper())),
    "day first": text(cells(opened="{:%d/%m/%Y}".format)),
    "month first": text(cells(opened="{:%m/%d/%Y}".format)),
    "month names": text(cells(opened="{:%d %b %Y}".format)),
    "NA": text(cells("NA")),
    "question marks": text(cells("?")),
    "spreadsheet errors": text(cells("#DIV/0!")),
    "title": b"Loans, first quarter\n\n" + text(),
    "padded title": text([["Loans"] + [""] * 7, [""] * 8, *cells()], delimiter=";"),
    "facts above": text([["Exported", "2025-01-31"], ["Branch", "North"], [], *cells()]),
    "row of units": text([HEAD, ["", "", "EUR", "years", "", "", "", ""], *BODY]),
    "empty rows": text([HEAD, *BODY[:5], [], [""] * 8, *BODY[5:], [], []]),
    "total": text([*cells(), ["Total", "", "180000.5", "", "", "", "", ""]]),
    "title and source": text([["Loans"], [], *cells(), [], ["Source: the branch's books"]]),
    "xlsx with a source": workbook(loans=[["Loans"], *TYPED, [], ["Source: the books"]]),
    "xlsx": workbook(loans=TYPED),
    "xlsx of text": workbook(loans=cells()),
    "xlsx with a title and margins": workbook(
        loans=[[None, "Loans"], [], *([None, *row] for row in TYPED)]
    ),
    "xlsx on a later sheet": workbook(about=[["Loans"], ["First quarter"]], loans=TYPED),
    "parquet": PARQUET,
}
