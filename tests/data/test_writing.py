import csv
import io
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rejectwidgets as rw
from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.writing import CsvWriter, write_workbook

FORMULAS = ["=1+1", " =A1", "+SUM(A1)", "-2+3", "-x", "- x", "@home", "\t=1"]
HARMLESS = ["-", "+", "--", "-1.5", "+1e-3", "-1.234,56", "-5%", "-$5", "<=50K", "a=b"]


def written(frame, separator=",", **options):
    file = io.BytesIO()
    writer = CsvWriter(file, separator=separator, **options)
    writer.write(frame)
    lines = io.StringIO(file.getvalue().decode(), newline="")
    return list(csv.reader(lines, delimiter=separator)), writer.note


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.text(',;\t"\r\n =aé'), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_the_csv_module_reads_back_any_text(rows, separator):
    assert written(pd.DataFrame(rows[1:], columns=rows[0]), separator, verbatim=True)[0] == rows


@pytest.mark.parametrize("cell", FORMULAS)
def test_a_formula_stays_text_in_csv_and_a_note_says_how(cell):
    rows, note = written(pd.DataFrame({cell: ["a", cell]}))
    assert rows == [[f"'{cell}"], ["a"], [f"'{cell}"]]
    assert "(2 in all)" in note.cause


def test_signs_and_amounts_are_left_alone():
    assert written(pd.DataFrame({"x": HARMLESS})) == ([["x"], *([c] for c in HARMLESS)], None)


def test_a_table_that_was_joined_from_parts():
    parts = [
        pd.DataFrame({"x": [cell], "n": [1.5]}).convert_dtypes(dtype_backend="pyarrow")
        for cell in "a,"
    ]
    assert written(pd.concat(parts))[0] == [["x", "n"], ["a", "1.5"], [",", "1.5"]]


def test_numbers_keep_every_digit():
    values = [0.1 + 0.2, -1e-300, 1e22, np.inf]
    rows, _ = written(pd.DataFrame({"x": [*values, np.nan], "n": -1}), ";", decimal=",")
    assert [float(row[0].replace(",", ".")) for row in rows[1:-1]] == values
    assert rows[1][0].startswith("0,3")
    assert rows[-1] == ["", "-1"]


def test_a_workbook_has_no_formula_and_keeps_types():
    day, file = pd.Timestamp("2025-01-31"), io.BytesIO()
    row = ["=1+1", "#N/A", "bell\x07", 1.5, True, day, None, 12345678901234567, np.inf]
    write_workbook(pd.DataFrame([row], columns=["=A1", *"bcdefghi"]), file)
    head, cells = openpyxl.load_workbook(file).active
    assert head[0].data_type == "s"
    assert "".join(cell.data_type for cell in cells) == "sssnbdnss"
    assert [cell.value for cell in cells[3:8]] == [1.5, True, day, None, "12345678901234567"]
    assert cells[0].value == "=1+1"


def test_what_a_sheet_cant_hold_comes_back_as_it_was():
    days = ["1899-12-30", "1850-01-01 10:00", "1900-01-01", "2025-01-31 10:00:00.000001"]
    frame = pd.DataFrame(
        {
            "day": list(map(pd.Timestamp, days)),
            "wait": pd.to_timedelta([1, 1000, 10**11, -1], "us"),
            "remark": ["bell\x07s", "_x000D_", "_x005F_", "two\nlines"],
        }
    )
    write_workbook(frame, file := io.BytesIO())
    assert rw.read_table(file).to_dict("list") == frame.to_dict("list")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("kept", "old")]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "private"
    path.touch(0o600)
    with replacing(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.skipif(
    getattr(os, "geteuid", lambda: 1)() != 0, reason="only root can give files away"
)
def test_another_owners_file_stays_theirs(tmp_path):
    path = tmp_path / "theirs.csv"
    path.write_text("old")
    os.chown(path, 1234, 5678)
    with replacing(path) as file:
        file.write(b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (1234, 5678, "new")
