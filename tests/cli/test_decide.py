import csv
import io
import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.data.reading import source
from tests.data.saved_forms import BODY, FORMS, HEAD, LOANS, cells, loans, text

ADDED = ["label", "rejected", "confidence", "doubt", "expected_cost"]


def small():
    return rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)


@pytest.fixture(scope="module")
def model():
    return rw.Study(loans(200), "outcome", model=small()).train().model


@pytest.fixture
def decide(model, tmp_path, monkeypatch, capsys):
    """Score some bytes; return the exit status and what was said."""
    monkeypatch.chdir(tmp_path)
    rw.save(model, "model.rw")

    def run(content, *options, out="out.csv"):
        (tmp_path / "in.csv").write_bytes(content)
        status = main(["decide", "model.rw", "in.csv", "-o", out, *options])
        return status, capsys.readouterr().err

    return run


def assert_decided(expected, out="out.csv"):
    found = rw.read_table(out).iloc[:, -len(ADDED) :]
    expected = expected.add_prefix("decision_").reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9)


def rows_of(path="out.csv", **dialect):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, **dialect))


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gets_the_models_decisions(decide, model, form):
    assert decide(FORMS[form])[0] == 0
    assert_decided(model.decide(LOANS))
    pd.testing.assert_frame_equal(rw.read_table("out.csv").iloc[:, :8], LOANS)


def test_every_row_and_column_comes_out_as_it_was_written(decide, monkeypatch):
    monkeypatch.setattr(source, "chunk_rows", lambda _: 60)
    odd = ["007", "1.50", "NA", 'a "b", c', "two\nlines", ""]
    rows = [["note", *HEAD[::-1]], *([odd[i % 6], *row[::-1]] for i, row in enumerate(BODY * 7))]
    status, said = decide(text(rows))
    out = rows_of()
    assert [row[:9] for row in out] == rows
    assert out[0][9:] == [f"decision_{name}" for name in ADDED]
    rejected = sum(row[10] == "True" for row in out)
    rule = rw.load("model.rw")
    assert (status, said) == (
        0,
        f"rejectwidgets: Wrote out.csv: 280 rows, {rejected} of them for review. "
        f"Rule {rule.id}, saved {rule.saved_at}.\n",
    )


@pytest.mark.parametrize("out", ["out.tsv", "out.txt", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("form", ["german excel", "parquet"])
def test_each_kind_of_output(decide, model, form, out):
    assert decide(FORMS[form], out=out)[0] == 0
    assert_decided(model.decide(LOANS), out)
    assert rw.read_table(out)["amount"].tolist() == LOANS["amount"].tolist()


def test_the_output_opens_in_the_spreadsheet_that_made_the_input(decide, tmp_path):
    decide(FORMS["german excel"])
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfcase;opened;")
    assert rows_of(delimiter=";")[1][10].startswith("0,")


@pytest.mark.parametrize("n_rows", [0, 1])
def test_a_week_with_hardly_any_cases(decide, n_rows):
    assert decide(text(cells()[: n_rows + 1]))[0] == 0
    assert [len(row) for row in rows_of()] == [13] * (n_rows + 1)


def test_a_formula_stays_text(decide):
    table = text(cells(case=lambda _: "=1+1"))
    assert "apostrophe" in decide(table)[1]
    assert rows_of()[1][0] == "'=1+1"
    assert "apostrophe" not in decide(table, "--verbatim")[1]
    assert rows_of()[1][0] == "=1+1"
    decide(table, out="out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_table_that_was_scored_before_needs_another_prefix(decide, tmp_path):
    decide(FORMS["clean"])
    scored = (tmp_path / "out.csv").read_bytes()
    assert "--prefix" in decide(scored)[1]
    assert decide(scored, "--prefix", "new_")[0] == 0
    assert rows_of()[0][13] == "new_label"


def test_an_ambiguous_table_names_the_option_that_settles_it(decide, model):
    table = text(cells(opened=lambda _: "01/02/2024"))
    assert "with --day-first or --no-day-first." in decide(table)[1]
    assert decide(table, "--day-first")[0] == 0
    out = pd.read_csv("out.csv")["decision_confidence"]
    expected = model.decide(LOANS.assign(opened=pd.Timestamp("2024-02-01")))["confidence"]
    np.testing.assert_allclose(out, expected)


def last_row_with(column, value):
    last = [value if name == column else cell for name, cell in zip(HEAD, BODY[0], strict=True)]
    return text([HEAD, *BODY * 7, last])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"", "holds no table"),
        (text([row[:3] + row[4:] for row in cells()]), "lack the columns ['age']"),
        (last_row_with("age", "old\nage"), "'age' holds 'old\\nage' in row 282"),
        (last_row_with("opened", "45296"), "needs a date"),
        (last_row_with("age", "1")[:-30], "Row 282 has"),
        (FORMS["xlsx"][:900], "damaged"),
    ],
    ids=["empty", "column", "word", "date", "cut", "xlsx"],
)
def test_bad_input_gives_one_line_and_no_output(decide, tmp_path, monkeypatch, table, message):
    monkeypatch.setattr(source, "chunk_rows", lambda _: 60)
    (tmp_path / "out.csv").write_text("last week")
    status, said = decide(table)
    assert (status, said.count("\n")) == (1, 1)
    assert message in said
    assert sorted(os.listdir()) == ["in.csv", "model.rw", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "last week"


@pytest.mark.parametrize(
    ("out", "message"),
    [("in.csv", "would replace"), ("out.pdf", ".xlsx"), ("absent/out.csv", "no folder")],
)
def test_a_bad_output_is_refused(decide, tmp_path, out, message):
    status, said = decide(FORMS["clean"], out=out)
    assert status == 1
    assert message in said
    assert (tmp_path / "in.csv").read_bytes() == FORMS["clean"]


def test_a_bad_model_or_bad_arguments_give_one_line(decide, tmp_path, capsys):
    (tmp_path / "model.rw").write_text("a,b")
    assert "not a rejectwidgets model" in decide(FORMS["clean"])[1]
    for words in (["decide", "model.rw"], ["decied"]):
        with pytest.raises(SystemExit, match="2"):
            main(words)
        assert capsys.readouterr().err.count("\n") == 1


def test_a_bare_classifier_goes_by_name_or_else_by_position(decide):
    X, y = LOANS[["amount", "age"]], LOANS["outcome"]
    named, unnamed = small().fit(X, y), small().fit(X.to_numpy(), y)
    rw.save(named, "model.rw")
    assert decide(FORMS["decimal commas"])[0] == 0
    assert_decided(named.decide(X))
    assert decide(last_row_with("age", ""), "--reasons")[0] == 0
    assert "'age' is blank" in pd.read_csv("out.csv")["decision_why"].iloc[-1]
    rw.save(rw.ChowClassifier(LogisticRegression()).fit(X, y), "model.rw")
    assert "'age' has no value in row 282" in decide(last_row_with("age", ""))[1]
    rw.save(unnamed, "model.rw")
    assert "2 columns with no names" in decide(FORMS["clean"])[1]
    decide(X.to_csv(index=False).encode())
    assert_decided(unnamed.decide(X.to_numpy()))


def test_a_model_of_a_table_with_no_header(decide):
    frame = rw.read_table(io.BytesIO(text(BODY)))
    model = rw.Study(frame, 7, model=small()).train().model
    rw.save(model, "model.rw")
    assert decide(text([row[:-1] for row in BODY]))[0] == 0
    assert [row[7] for row in rows_of()[1:]] == model.decide(frame)["label"].tolist()


def test_a_rule_for_scores_with_stakes(decide):
    table = pd.DataFrame(
        {1: [0.05, 0.05, 0.95] * 4, 0: [0.95, 0.95, 0.05] * 4, "sum": [1, 9, 1] * 4}
    )
    study = rw.Study.from_scores([0, 1, 1] * 4, table[[1, 0]], frame=table, stakes="sum")
    rw.save(study.model, "model.rw")
    assert decide(table.to_csv(index=False).encode(), "--header")[0] == 0
    assert [row[3:5] for row in rows_of()[1:4]] == [["0", "False"], ["0", "True"], ["1", "False"]]


def test_a_terminal_gets_a_progress_bar(decide, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Deciding" in decide(FORMS["clean"])[1]


def test_scoring_loads_no_library_for_training_or_plotting(decide):
    decide(FORMS["clean"])
    script = """
import sys, rejectwidgets
loaded = lambda *names: print([name for name in names if name in sys.modules])
rejectwidgets.load("model.rw")
loaded("openpyxl", "clevercsv", "chardet")
from rejectwidgets.cli import main
status = main("decide model.rw in.csv -o again.csv".split())
loaded("ipywidgets", "bqplot", "matplotlib", "jupyterlab", "IPython", "sklearn", "skops",
       "scipy.special", "scipy.sparse", "scipy.linalg")
sys.exit(status)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n[]\n"


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_reasons_are_the_rules_own(decide, model, out):
    assert decide(FORMS["clean"], "--reasons", out=out)[0] == 0
    found = rw.read_table(out, missing=[])
    for name, column in model.reasons("in.csv").items():
        assert found[f"decision_{name}"].astype(object).fillna("").tolist() == column.tolist()
    assert found["decision_reason_3"].str.contains(" toward ").all()
    listed = found["decision_shortlist"].astype(object).fillna("") != ""
    assert listed.any() and (listed == found["decision_rejected"]).all()


def test_pandas_can_open_parquet_that_had_a_category_column(decide, model, monkeypatch):
    monkeypatch.setattr(source, "chunk_rows", lambda _: 15)
    table = LOANS.astype({"city": "category", "age": "Int64"})
    assert decide(table.to_parquet(), out="out.parquet")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").iloc[:, :8], table)
    assert_decided(model.decide(LOANS), "out.parquet")


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("ids", [LOANS["case"], range(500, 540), np.arange(40) ** 2])
def test_the_named_index_of_parquet_is_kept(decide, ids, out):
    table = LOANS.drop(columns="case").set_axis(pd.Index(ids, name="id"))
    assert decide(table.to_parquet(), out=out)[0] == 0
    assert rw.read_table(out)["id"].tolist() == list(ids)


@pytest.mark.parametrize("kind", [int, Decimal])
def test_long_ids_reach_a_workbook_as_text(decide, kind):
    ids = [kind(123456789012345000 + i) for i in range(len(LOANS))]
    assert decide(LOANS.assign(case=ids).to_parquet(), out="out.xlsx")[0] == 0
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["A"][1:]] == [
        str(one) for one in ids
    ]


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_duration_is_scored(decide, out):
    table = loans(200).assign(age=lambda frame: pd.to_timedelta(frame["age"] * 7, "h"))
    rule = rw.Study(table, "outcome", model=small()).train().model
    rw.save(rule, "model.rw")
    for content in (table.to_parquet(), table.to_csv(index=False).encode()):
        assert decide(content, out=out)[0] == 0
        assert_decided(rule.decide(table), out)


def test_characters_that_xml_forbids_leave_a_workbook_that_opens(decide):
    assert decide(text(cells(case=lambda case: f"{case}\uffff\x07")), out="out.xlsx")[0] == 0
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == "C1000_xFFFF__x0007_"


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_write_that_fails_gives_one_line_that_names_the_file(decide, out):
    decide(FORMS["clean"])
    os.remove("out.csv")
    script = """
import resource, sys
from rejectwidgets.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # as on a full disk
sys.exit(main(sys.argv[1:]))
"""
    words = [sys.executable, "-B", "-c", script, "decide", "model.rw", "in.csv", "-o", out]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert f"{out!r} could not be written" in done.stderr
    assert sorted(os.listdir()) == ["in.csv", "model.rw"]


def test_every_case_of_a_short_file_is_decided(decide):
    assert decide(text([HEAD, *BODY[:2], ["Average", *BODY[2][1:]]]))[0] == 0
    assert [row[0] for row in rows_of()[1:]] == ["C1000", "C1001", "Average"]
    rw.save(
        rw.Study(loans(200), "outcome", model=small(), columns=["score"]).train().model, "model.rw"
    )
    assert decide(b'score\n1.5\n""\n-2\n')[0] == 0
    assert [row[0] for row in rows_of()[1:]] == ["1.5", "", "-2"]
