import csv
import gzip
import io
import re
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import rejectwidgets as rw
from rejectwidgets.columns.choice import choose_columns
from rejectwidgets.data import limits
from rejectwidgets.data.reading import source
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.notices import DataWarning, FileError, InputError
from tests.data.saved_forms import BODY, FORMS, HEAD, LOANS, PARQUET, TYPED, cells, text, workbook


def read(content, **options):
    return rw.read_table(
        io.BytesIO(content.encode() if isinstance(content, str) else content), **options
    )


def assert_is_loans(frame):
    pd.testing.assert_frame_equal(frame, LOANS)


@pytest.mark.filterwarnings("ignore:The file is not UTF-8", "ignore:From row", "ignore:Row 2 was")
@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gives_the_clean_table(form):
    assert_is_loans(read(FORMS[form]))


def test_the_kind_of_file_is_told_from_its_content(tmp_path):
    path = tmp_path / "données 2025.CSV"
    path.write_bytes(FORMS["xlsx"])
    assert_is_loans(rw.read_table(path))
    assert_is_loans(rw.read_table(str(path)))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_with_no_header_the_first_row_is_a_case(separator):
    frame = read(text(BODY, delimiter=separator))
    assert list(frame.columns) == list(range(8))
    assert_is_loans(frame.set_axis(LOANS.columns, axis=1))
    assert "header=True" in frame.attrs["notes"][0]


def test_columns_lined_up_with_spaces():
    assert list(read("x , y , kind\n1 , 2 , a\n3 , 4 , b\n").columns) == ["x", "y", "kind"]
    frame = read("  x     y  kind\n1.5    20  a\n 12   3.5  b  \n  7    -1  a\n")
    assert frame.to_dict("list") == {"x": [1.5, 12, 7], "y": [20, 3.5, -1], "kind": list("aba")}


@pytest.mark.parametrize("n_rows", [0, 1, 2])
def test_a_table_of_very_few_rows(n_rows):
    frame = read(text(cells()[: n_rows + 1]))
    assert list(frame.columns) == list(LOANS.columns)
    assert frame["amount"].tolist() == LOANS["amount"][:n_rows].tolist()


@pytest.mark.filterwarnings("ignore:From row")
@pytest.mark.parametrize("n_rows", [1, 2, 3, 10])
def test_a_short_table_between_a_title_and_a_remark(n_rows):
    frame = read(text([["Loans"], *cells()[: n_rows + 1], [], ["End"]]))
    assert frame["amount"].tolist() == LOANS["amount"][:n_rows].tolist()


def test_a_single_column():
    assert read("score\n0.2\n0.9\n")["score"].tolist() == [0.2, 0.9]
    with pytest.warns(DataWarning, match="'score'.*separator="):
        read("score\n0,2\n0,9\n0,75\n")
    assert read("score\n0,2\n0,9\n", separator=";")["score"].tolist() == [0.2, 0.9]
    cities = "city\nNew York\nKöln\nNew York\nRome\n"
    with pytest.raises(InputError, match="separator="):
        read(cities)
    assert read(cities, separator=",")["city"][0] == "New York"


def test_probabilities_under_classes_that_are_numbers():
    proba = "0.9,0.1\n0.3,0.7\n1.0,0.0\n"
    assert read("0,1\n" + proba).to_dict("list") == {"0": [0.9, 0.3, 1], "1": [0.1, 0.7, 0]}
    with pytest.raises(InputError, match="header=True"):
        read("1,0\n" + proba)
    assert len(read("0.0,1.0\n" + proba)) == 4


def test_a_last_line_of_one_word_is_not_taken_for_the_header():
    with pytest.raises(InputError, match="Row 4 has 1 cells"):
        read("a,b\n1,x\n2,y\nEnd\n")


def test_a_table_of_words_alone():
    assert read("colour,size\nred,big\nblue,small\nred,small\n").shape == (3, 2)
    assert read("y,n,y\nn,n,y\ny,y,n\nn,y,n\n").shape == (4, 3)


def test_line_breaks_and_quotation_marks_within_cells():
    remarks = ["two\nlines", 'said "no"', "5' 11\"", "back\\slash", '"a" , b']
    frame = read(text([["n", "remark"], *enumerate(remarks)]))
    assert frame["remark"].tolist() == remarks


def test_a_table_written_by_r_or_with_its_index():
    assert list(read('"x" "y"\n"1" 0.5 "a"\n"2" 0.7 "b"\n').columns) == ["Unnamed: 0", "x", "y"]
    assert_is_loans(read(LOANS.to_csv()).drop(columns="Unnamed: 0"))


def test_repeated_names_are_told_apart():
    frame = read("x,x,y\n1,2,a\n3,4,b\n")
    assert frame.to_dict("list") == {"x": [1, 3], "x (2)": [2, 4], "y": ["a", "b"]}


def test_none_is_a_class():
    assert read("x,damage\n1,None\n2,Severe\n,None\n")["damage"].tolist()[::2] == ["None", "None"]


def test_na_among_country_codes_is_kept_with_a_warning():
    table = "x,country\n1,NA\nNA,DE\n3,FR\n"
    with pytest.warns(DataWarning, match=r"'country' holds 'NA' in row 2.*missing=\['NA'\]"):
        frame = read(table)
    assert frame["country"].tolist() == ["NA", "DE", "FR"]
    assert frame["x"].isna().tolist() == [False, True, False]
    assert read(table, missing=["NA"])["country"].isna().tolist() == [True, False, False]


def test_na_among_words_is_missing_where_the_file_uses_it_so_and_a_note_says_it():
    frame = read("mass,sex\n3,male\nNA,NA\n4,female\n")
    assert frame["sex"].isna().tolist() == [False, True, False]
    assert "'NA' was read as a missing value in ['mass', 'sex']" in frame.attrs["notes"][0]


def test_a_code_for_missing_can_be_named():
    assert read("x,y\n-999,a\n2,?\n", missing=[-999]).isna().to_numpy().tolist() == [
        [True, False],
        [False, False],
    ]


def test_digits_that_would_not_survive_as_numbers_stay_text():
    frame = read("zip,card,n\n01234,12345678901234567891,1\n98765,12345678901234567892,2\n")
    assert frame["zip"].tolist() == ["01234", "98765"]
    assert frame["card"][1] == "12345678901234567892"


def test_percentages_become_shares():
    assert read("rate,y\n5%,a\n12.5%,b\n")["rate"].tolist() == [0.05, 0.125]


def test_one_word_among_numbers_is_pointed_at():
    rows = cells()
    rows[20][2] = "about 50"
    with pytest.warns(DataWarning, match="'amount' holds 'about 50' in row 21"):
        assert read(text(rows))["amount"][19] == "about 50"


def test_what_is_skipped_is_said():
    assert "Loans" in read(FORMS["title"]).attrs["notes"][0]
    with pytest.warns(DataWarning, match="From row 42.*Total"):
        read(FORMS["total"])
    with pytest.warns(DataWarning, match="Row 2.*units: 'EUR, years'"):
        read(FORMS["row of units"])
    assert read(FORMS["clean"]).attrs["notes"] == []


@pytest.mark.parametrize(
    ("table", "message", "options", "first"),
    [
        ("x;y\n1,234;a\n5,678;b\n", "decimal=", {"decimal": ","}, 1.234),
        ("x;y\n1.234;a\n5.678;b\n", "decimal=", {"decimal": ","}, 1234),
        ("x,y\n01/02/2025,a\n03/04/2025,b\n", "day_first=", {"day_first": True}, "2025-02-01"),
        ("id,2023,2024\n1,5,6\n2,7,8\n3,9,1\n", "header=", {"header": True}, 1),
        (workbook(a=TYPED, b=TYPED), "sheet='a'", {"sheet": "b"}, "C1000"),
    ],
    ids=["comma", "point", "dates", "header", "sheets"],
)
def test_an_ambiguous_file_names_the_argument_that_settles_it(table, message, options, first):
    with pytest.raises(InputError, match=message):
        read(table)
    assert str(read(table, **options).iloc[0, 0]).removesuffix(" 00:00:00") == str(first)


@pytest.mark.parametrize(("encoding", "city"), [("cp1250", "Łódź"), ("cp1251", "Казань")])
def test_another_code_page_is_never_misread_in_silence(encoding, city):
    table = f"x,city\n1,{city}\n2,{city}\n".encode(encoding)
    with pytest.warns(DataWarning, match="encoding="):
        read(table)
    assert read(table, encoding=encoding)["city"][0] == city


@pytest.mark.filterwarnings("ignore:The file is not UTF-8")
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_lie_far_down(encoding):
    table = "x,city\n" + "1.5,Rome\n" * 30_000 + "2,Köln\n"
    assert read(table.encode(encoding))["city"].iloc[-1] == "Köln"


@pytest.mark.parametrize("n_rows", [49, 50, 51, 99, 100, 101, 150, 251])
def test_no_row_is_lost_between_chunks(monkeypatch, n_rows):
    monkeypatch.setattr(source, "chunk_rows", lambda _: 50)
    frame = read("x,y\n" + "".join(f"{i},a\n" for i in range(n_rows)))
    assert frame["x"].tolist() == list(range(n_rows))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no table"),
        (text([*cells()[:30], ["C1", "2024-01-01"], *BODY]), "Row 31 has 2 cells"),
        (text([*cells()[:30], [*BODY[0], "more"], *BODY]), "Row 31 has 9 cells"),
        (text() + b'C1,"never closed\n', "Row 42.*quotation mark"),
        (FORMS["xlsx"][:900], "damaged"),
        (PARQUET[:-20], "Parquet file is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old xls"),
        (gzip.compress(text())[:-30], "gzip file is damaged"),
    ],
    ids=["empty", "short", "long", "quote", "xlsx", "parquet", "xls", "gzip"],
)
def test_a_broken_file_is_refused_with_the_cause(content, message):
    with pytest.raises(FileError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options",
    [{"header": 0}, {"skip_rows": -1}, {"separator": ";;"}, {"decimal": "'"}, {"encoding": "x"}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        read(FORMS["clean"], **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        rw.read_table(tmp_path / "absent.csv")


def test_the_limits(monkeypatch):
    wide = pd.DataFrame(np.zeros((2, limits.MAX_COLUMNS + 1), int)).add_prefix("x")
    with pytest.raises(InputError, match="5,001 columns, and the limit is 5,000"):
        read(wide.to_csv(index=False))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="the limit is"):
        read(FORMS["clean"])


ODD_LINES = [
    "", ",,", " , ,", "a,b,c", ",x,", '1, "p, q",3', '1,"p, q",3', '1,"two\nlines",3',
    '1,"a ""b""",3', '1,5" nail,3', '1,"a"b,3', " 1,2,3", "1,2,3,", "1,ü\0,", '1," x" ,3',
    '1,"C:\\",3', "1,C:\\d,  3", '1,"a\r\n\n b, c",3', '1,"a\\""b",3',
]  # fmt: skip


@pytest.mark.parametrize("seed", range(60))
def test_cells_and_row_numbers_are_those_of_the_csv_module(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    lines = ["a,b,c", *(f"{i},{i % 7},{i % 3}" for i in range(400))]
    for place in (*rng.integers(2, 400, 8), 410):
        lines.insert(place, ODD_LINES[rng.integers(len(ODD_LINES))])
    separator = ",;\t¦"[seed % 4]
    content = ["\n", "\r\n", "\r"][seed % 3].join(lines).replace(",", separator)
    rows = csv.reader(io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True)
    cases = [
        (number, *row[:3])
        for number, row in enumerate(rows, 1)
        if "".join(row).strip() and row != ["a", "b", "c"]
    ]
    monkeypatch.setattr(source, "chunk_rows", lambda _: 30 if seed % 5 else 3)
    options = Options(separator=separator, quoting=True, encoding="utf-8")
    with source.open_table(io.BytesIO(content.encode()), options, Notes()) as table:
        whole = table.whole()
    assert list(zip(whole.rows, *(c.to_pylist() for c in whole.columns), strict=True)) == cases


@pytest.mark.parametrize("n_above", [0, 500])
@pytest.mark.parametrize(
    "remark", ['24" screen', '24"', '{"a": "b"}', '"no", a, b\n' * 40 + "end", '"C:\\" or \\']
)
def test_a_backslash_before_a_quotation_mark_as_spark_writes_it(monkeypatch, n_above, remark):
    monkeypatch.setattr(source, "chunk_rows", lambda _: 30)
    escaped = remark.replace("\\", "\\\\").replace('"', '\\"')
    lines = ["n,remark", *["1,plain"] * n_above, f'2,"{escaped}"', "3,C:\\dir", '4,"a, b"']
    frame = read("\n".join(lines), separator=",")
    assert frame["remark"].tolist()[-3:] == [remark, "C:\\dir", "a, b"]


def test_a_backslash_is_text_in_a_file_that_doubles_its_quotation_marks():
    remarks = ["C:\\dir\\", "\\\\server\\a, b", '{"a": "x\\"y"}', '24\\"']
    content = text([["n", "remark"], *enumerate(remarks)], quoting=csv.QUOTE_ALL)
    assert read(content)["remark"].tolist() == remarks


@pytest.mark.parametrize("n_above", [3, 500])
def test_a_row_of_empty_cells_gets_a_note_and_an_empty_line_none(n_above):
    table = "x,y\n" + "1,a\n" * n_above + "\n2,b\n"
    assert read(table).attrs["notes"] == []
    assert f"such as row {n_above + 4}," in read(table + ",\n3,c\n").attrs["notes"][0]


@pytest.mark.parametrize("end", ["", '5"\n'])
def test_an_open_quotation_does_not_swallow_the_file(end):
    with pytest.raises(FileError, match="Row 302 has no end, or is too long"):
        read("x,y\n" + "1,a\n" * 300 + '2,"big\n' + "3,a long remark\n" * 70_000 + end)


def test_a_saved_index_is_no_feature_though_a_row_was_dropped():
    frame = read(LOANS.sort_values("outcome", ignore_index=True).drop(7).to_csv())
    columns, notes = choose_columns(frame)
    assert "Unnamed: 0" not in columns
    assert "row number" in str(notes[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_repeated_header_is_no_case(encoding):
    frame = read(text(cells()[:21], encoding) + text([HEAD, *BODY[20:]], encoding))
    assert_is_loans(frame)
    assert "repeated, as in row 22" in frame.attrs["notes"][0]


def test_quotation_marks_are_read_as_pandas_does():
    opens = 'n\tremark\n1\t"hi" there\n2\t5" wide\n3\t"two\nlines, ""hi"" , there"\n4\tx\n'
    assert read(opens).equals(pd.read_csv(io.StringIO(opens), sep="\t"))


def test_a_quotation_mark_that_joins_rows_is_warned_of_and_can_be_turned_off():
    table = 'n\tremark\n1\ta\n2\t"big\n3\tb\n4\t5"\n5\tc\n'
    with pytest.warns(DataWarning, match="In row 3, .* joins 3 lines.* quoting=False"):
        assert len(read(table)) == 3
    assert read(table, quoting=False)["remark"].tolist() == ["a", '"big', "b", '5"', "c"]


@pytest.mark.parametrize("word", ["Average", "Total"])
def test_a_last_case_may_begin_like_a_total(word):
    assert len(read(f"grade,x,y\nGood,1,3\nPoor,3,5\n{word},2,4\n")) == 3


@pytest.mark.parametrize(
    "table",
    ["a,x\nA,1\nB,3\nTotal,4\n", "a,x\n1,1\n2,3\nMean,2\n", "a,x,y\nA,1,p\nB,3,q\nMean,2,\n"],
)
def test_a_short_tables_total_shows_by_its_sum_or_its_gaps(table):
    with pytest.warns(DataWarning, match="totals"):
        assert len(read(table)) == 2


def test_an_empty_cell_of_a_single_column_is_a_case():
    assert read('x\n1\n""\n3\n\n')["x"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1251", ["Казань", "Москва", "Самара"]),
        ("shift_jis", ["東京都", "大阪府", "さいたま"]),
        ("cp1252", ["Straße", "Weg", "Platz"]),
    ],
)
def test_other_scripts(encoding, cities):
    with pytest.warns(DataWarning, match="not UTF-8"):
        frame = read(text([["n", "city"], *enumerate(cities * 5)], encoding))
    assert frame["city"].tolist() == cities * 5


def test_arff_is_named():
    with pytest.raises(InputError, match="ARFF"):
        read("% iris\n@RELATION iris\n@ATTRIBUTE x NUMERIC\n@ATTRIBUTE y {a,b}\n@DATA\n1,a\n2,b\n")


def test_a_folder_of_parquet_files_in_the_order_of_their_numbers(tmp_path):
    for i in range(20):
        LOANS[2 * i : 2 * i + 2].to_parquet(tmp_path / f"part.{i}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert_is_loans(rw.read_table(tmp_path))


def test_a_subfolders_name_is_a_column_and_so_is_one_that_came_later(tmp_path):
    for year, frame in {2024: {"x": [1]}, 2025: {"x": [2.5], "y": [3]}}.items():
        (tmp_path / f"year={year}").mkdir()
        pd.DataFrame(frame).to_parquet(tmp_path / f"year={year}" / "0.parquet")
    found = rw.read_table(tmp_path).fillna(0).to_dict("list")
    assert found == {"x": [1, 2.5], "y": [0, 3], "year": [2024, 2025]}


def test_a_folders_files_are_told_by_their_content(tmp_path):
    (tmp_path / "_temporary").mkdir()
    for i, name in enumerate(["000000_0", "X.PARQUET", "a.parquet", "_temporary/b.parquet"]):
        pd.DataFrame({"x": [i]}).to_parquet(tmp_path / name)
    assert rw.read_table(tmp_path)["x"].tolist() == pd.read_parquet(tmp_path)["x"].tolist()
    (tmp_path / "late.csv").write_text("x\n4\n")
    with pytest.warns(DataWarning, match="late.csv.*left out"):
        assert rw.read_table(tmp_path)["x"].tolist() == [0, 1, 2]
    (tmp_path / "cut.parquet").touch()
    with pytest.raises(FileError, match="damaged"):
        rw.read_table(tmp_path)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    "keys", [["007", "07", "7"], [1, -2, 30], ["a/b", "c d", "e=f"], ["1", "x", "2"]]
)
def test_a_folders_keys_come_back_as_they_were(tmp_path, library, keys):
    columns = {"x": [0, 1, 2], "_src": keys}
    if library == "polars":
        pl.DataFrame(columns).write_parquet(tmp_path, partition_by="_src")
    else:
        pd.DataFrame(columns).to_parquet(tmp_path, partition_cols=["_src"])
    assert rw.read_table(tmp_path).sort_values("x").to_dict("list") == columns


def test_dasks_row_counter_is_no_column(tmp_path):
    import dask.dataframe as dd

    dd.from_pandas(LOANS[["age"]], 2).to_parquet(tmp_path)
    for path in (tmp_path, tmp_path / "part.1.parquet"):
        assert list(rw.read_table(path).reset_index()) == ["index", "age"]
        with source.open_table(path, Options(), Notes()) as table:
            assert table.whole().names == ["age"]


def test_a_year_of_two_digits_lies_in_a_fixed_century():
    frame = read("day,x\n1/31/55,1\n1/31/49,2\n2/29/00,3\n12/1/99,4\n")
    assert frame["day"].dt.year.tolist() == [1955, 2049, 2000, 1999]
    assert "1950 to 2049" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %I:%M %p",
    ],
)
def test_dates_come_back_as_strftime_wrote_them(form):
    moments = pd.date_range("2001-01-01 00:01", periods=150, freq="77773min", unit="us")
    written = [["day", "x"], *([moment, 1] for moment in moments.strftime(form))]
    assert read(text(written))["day"].tolist() == moments.tolist()


def test_forms_of_date_may_be_mixed_but_never_the_order_of_day_and_month():
    days = read("day,x\n2025-01-02,1\n13/01/2025,2\n02/01/2025 10:00,3\n")["day"]
    assert days.dt.strftime("%m %d").tolist() == ["01 02", "01 13", "01 02"]
    with pytest.raises(InputError, match="day_first="):
        read("day,x\n13/01/2025,1\n01/13/2025,2\n")


def test_a_further_mark_keeps_the_usual_ones():
    table = "x,y\n-999,a\nNA,?\n-999.0,b\n2,b\n"
    assert read(table, extra_missing=[-999]).isna().sum().tolist() == [3, 1]


def test_a_workbooks_own_number_is_not_taken_for_thousands():
    with pytest.raises(InputError, match="decimal="):
        read(workbook(a=[["x", "y"], [1.234, "a"], ["80,5", "b"]]))


def with_sheet(change, content):
    """Rewrite the XML of a workbook's first sheet."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, change(part.decode()) if name.endswith("sheet1.xml") else part)
    return file.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda xml: re.sub("<(/?)(?=[a-z])", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace('<c r="B3">', "<c t='n' r='B3'>\n  "),
    ],
    ids=["plain", "prefixed", "indented"],
)
def test_a_formula_with_no_result_is_refused(change):
    content = with_sheet(change, workbook(a=[["x", "y"], [1, 2], [2, "=A3*2"]]))
    with pytest.raises(FileError, match="Cell B3 holds a formula whose result was never saved"):
        read(content)


def test_a_formulas_result_may_be_empty_text():
    content = workbook(a=[["x", "y"], [1, "a"], [2, '=""']])
    content = with_sheet(lambda xml: xml.replace('<c r="B3">', '<c r="B3" t="str">'), content)
    assert read(content)["y"].isna().tolist() == [False, True]


def test_a_workbooks_line_breaks_and_durations():
    waits = [timedelta(minutes=90), None, timedelta(days=2, seconds=1.5), timedelta(hours=-1)]
    rows = ([i, "a_x000D_\nb", wait] for i, wait in enumerate(waits))
    frame = read(workbook(a=[["n", "Case_x0020_note", "wait"], *rows]))
    assert frame["Case_x0020_note"][0] == "a\r\nb"
    assert frame["wait"].tolist() == pd.to_timedelta(waits).tolist()
    assert read(frame.to_csv(index=False))["wait"].equals(frame["wait"])


def test_merged_cells_fill_their_rows():
    book = openpyxl.load_workbook(io.BytesIO(workbook(a=[["x", "site"], [1, "N"], [2], [3, "S"]])))
    book.active.merge_cells("B2:B3")
    book.save(file := io.BytesIO())
    frame = rw.read_table(file)
    assert frame["site"].tolist() == ["N", "N", "S"]
    assert "B2:B3" in frame.attrs["notes"][0]
