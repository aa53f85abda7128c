import os

import pandas as pd
import pyarrow as pa
import pytest
from ipywidgets.widgets.widget import _instances

import rejectwidgets as rw
from rejectwidgets.storage import to_bytes
from tests.data.saved_forms import FORMS, LOANS, TYPED, cells, loans, text, workbook
from tests.storage.test_models import small
from tests.widgets.page import find, markup, visible, words


def upload(view, name, content):
    find(view, "Upload").value = ({"name": name, "content": content},)


def turn_to(bench, title):
    tabs = next(part for part in visible(bench) if "Model" in getattr(part, "titles", ()))
    tabs.selected_index = tabs.titles.index(title)


def unfold_reading_options(view):
    find(view, "How to read the file").value = True


def open_picked(view):
    find(view, "Study this table").click()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def opened():
    return []


@pytest.fixture
def picker(opened):
    return rw.Picker(opened.append)


def test_an_example_is_previewed_and_opened(picker, opened):
    assert "Choose an example" in words(picker)
    find(picker, "Example").value = "breast_cancer"
    assert "569 rows and 31 columns" in words(picker)
    assert "2 classes: benign (357), malignant (212)." in words(picker)
    open_picked(picker)
    assert opened[0].target == "diagnosis"
    assert "rw.example('breast_cancer')" in rw.reproducing_code(opened[0])


def test_a_path_with_its_notes_and_the_choice_of_columns(picker, opened, tmp_path):
    (tmp_path / "loans.csv").write_bytes(FORMS["title"])
    find(picker, "or path").value = f'"{tmp_path / "loans.csv"}"'
    assert "what stands above it was skipped" in words(picker)
    assert "Left out: case." in words(picker)
    find(picker, "Target").label = "insured"
    find(picker, "Learn from").label = ("score", "age")
    open_picked(picker)
    names = {}
    exec(rw.reproducing_code(opened[0]), names)
    for study in (opened[0], names["study"]):
        assert (study.target, study.train().model.columns) == ("insured", ("age", "score"))
    assert "skipped" in opened[0].notes[0]


def test_free_text_is_learned_from_once_it_is_ticked(picker, opened):
    labels = ["late", "paid"] * 100
    remarks = [f"call {i}: {label} again" for i, label in enumerate(labels)]
    frame = pd.DataFrame({"remark": remarks, "age": [i % 7 for i in range(200)], "outcome": labels})
    upload(picker, "calls.csv", frame.to_csv(index=False).encode())
    assert "Left out: remark." in words(picker)
    find(picker, "Learn from").label = ("remark", "age")
    open_picked(picker)
    assert opened[0].train().evaluate("test").cost == 0


def test_an_ambiguous_upload_is_settled_on_the_page(picker, opened):
    upload(picker, "week.csv", text(cells(opened=lambda _: "01/02/2025")))
    assert "Say so, with “Day first”." in words(picker)
    find(picker, "Day first").label = "yes"
    open_picked(picker)
    assert opened[0].rows()["opened"].iloc[0] == pd.Timestamp("2025-02-01")
    assert "/week.csv', day_first=True)" in rw.reproducing_code(opened[0])
    upload(picker, "next.csv", FORMS["month first"])
    assert find(picker, "Day first").label == "auto"


def test_notes_name_the_pages_controls(picker):
    upload(picker, "week.csv", text(cells("?")[1:]))
    assert "use “Header: yes”" in words(picker)
    assert "in “Missing”, and untick “NA, ? and the like are missing”" in words(picker)
    unfold_reading_options(picker)
    find(picker, "Header").label = "no"
    assert "Header: yes" not in words(picker)


def test_typed_options(picker):
    upload(picker, "week.csv", text([["a title"], *cells("-9")], "utf-32"))
    unfold_reading_options(picker)
    for key, value in {"Encoding": "utf-32", "Rows to skip": "1", "Missing": "['-9', x]"}.items():
        find(picker, key).value = value
    assert markup(picker).count(">missing<") == 1
    find(picker, "Rows to skip").value = "one"
    assert "Give “Rows to skip” a number of rows" in words(picker)


def test_a_reading_option_keeps_the_choices_and_the_usual_marks(picker, opened):
    upload(picker, "week.csv", text(cells("?", age=lambda age: "-999" if age > 70 else str(age))))
    find(picker, "Target").label = "insured"
    find(picker, "Learn from").label = ("case", "age", "score")
    find(picker, "Test by").label = "10 folds"
    unfold_reading_options(picker)
    find(picker, "Encoding").value = "a typo"
    assert "There is no encoding" in words(picker)
    find(picker, "Encoding").value = ""
    find(picker, "Missing").value = "-999"
    open_picked(picker)
    [study] = opened
    assert (study.target, study.dataset.columns) == ("insured", ("case", "age", "score"))
    assert study.dataset.options["folds"] == 10
    gaps = study.rows("all").isna().sum()
    assert (gaps["age"], gaps["score"]) == ((LOANS["age"] > 70).sum(), 2)
    upload(picker, "another.csv", FORMS["clean"])
    assert find(picker, "Target").label == "outcome"


def test_a_workbooks_sheets_are_a_list_to_pick_from(picker, opened):
    upload(picker, "loans.xlsx", workbook(**{"2024": TYPED[:31], "it's 2025": TYPED}))
    assert "each hold a table" in words(picker)
    assert [label for label, _ in find(picker, "Sheet").options] == ["auto", "2024", "it's 2025"]
    for sheet, n_rows in (("2024", 30), ("it's 2025", 40)):
        find(picker, "Sheet").label = sheet
        assert f"{n_rows} rows and 8 columns" in words(picker)
    upload(picker, "loans.csv", FORMS["clean"])
    assert "40 rows" in words(picker)
    assert "Sheet" not in [getattr(part, "description", "") for part in visible(picker)]


def test_a_file_that_cannot_be_read_leaves_no_older_table_to_open(picker, tmp_path):
    find(picker, "Example").value = "moons"
    find(picker, "or path").value = str(tmp_path / "absent.csv")
    assert "There is no file" in words(picker)
    assert "Open" not in [getattr(part, "description", "") for part in visible(picker)]


def test_a_bad_choice_says_why(picker, opened):
    upload(picker, "loans.xlsx", FORMS["xlsx"])
    find(picker, "Target").label = "amount"
    assert "looks continuous" in words(picker) and "pandas" not in words(picker)
    assert find(picker, "Open").disabled
    find(picker, "Target").label = "outcome"
    find(picker, "Learn from").value = ()
    open_picked(picker)
    assert "Choose at least one" in words(picker)
    assert not opened


def test_names_and_cells_stay_text(picker):
    frame = LOANS.rename(columns={"case": "<b>id</b>"}).replace({"bad": "<i>bad</i>"})
    upload(picker, "<u>.csv", frame.to_csv(index=False).encode())
    for typed in ("<b>id</b>", "<i>bad</i>", "<u>.csv"):
        assert typed in words(picker)
        assert typed not in markup(picker)


def test_an_empty_workbench_opens_on_the_picker_and_keeps_its_options():
    bench = rw.Workbench(costs=rw.Costs(reject=0.1))
    assert bench.study is None
    find(bench, "Example").value = "moons"
    open_picked(bench)
    assert bench.study.costs.reject == 0.1
    assert find(bench, "Train")


def test_a_table_with_no_target_asks_for_one():
    bench = rw.Workbench(LOANS)
    assert find(bench, "Target").label == "outcome"
    open_picked(bench)
    assert len(bench.study.rows("all")) == len(LOANS)


def test_other_columns_keep_the_settings_and_other_data_do_not():
    model = rw.RejectClassifier(n_prototypes=2)
    bench = rw.Workbench(loans(100), "outcome", model=model, time="opened", columns=["age"])
    bench.study.costs, test_rows = rw.Costs(reject=0.3), bench.study.rows().index
    for columns in (("amount",), ("amount", "score")):
        before = bench.study.dataset.columns
        turn_to(bench, "Data")
        assert find(bench, "Learn from").label == before
        find(bench, "Learn from").label = columns
        open_picked(bench)
        study = bench.study
        assert (study.costs.reject, study.estimator.n_prototypes) == (0.3, 2)
        assert study.dataset.columns == columns
        assert study.rows().index.equals(test_rows)
    turn_to(bench, "Data")
    find(bench, "Example").value = "blobs"
    assert "default costs" in words(bench)
    open_picked(bench)
    assert (bench.study.costs, len(bench.study.classes)) == (rw.Costs(), 3)


def test_another_target_brings_back_the_rows_that_lacked_the_first():
    bench = rw.Workbench(LOANS.assign(outcome=LOANS["outcome"][5:]), "outcome")
    turn_to(bench, "Data")
    find(bench, "Target").label = "insured"
    open_picked(bench)
    assert len(bench.study.rows("all")) == len(LOANS)


def test_the_code_of_an_upload_reads_that_upload_and_no_other_of_its_name(picker, opened, tmp_path):
    (tmp_path / "loans.csv").write_text("mine")
    for n_rows in (60, 80):
        upload(picker, "loans.csv", loans(n_rows).to_csv(index=False).encode())
        open_picked(picker)
    for study, n_rows in zip(opened, (60, 80), strict=True):
        names = {}
        exec(rw.reproducing_code(study), names)
        assert len(names["study"].rows("all")) == n_rows
    assert (tmp_path / "loans.csv").read_text() == "mine"


def test_an_upload_is_kept_from_other_users_and_from_git(picker, tmp_path):
    upload(picker, "loans.csv", FORMS["clean"])
    open_picked(picker)
    [kept] = tmp_path.glob("rejectwidgets-uploads/*/loans.csv")
    assert kept.with_name(".gitignore").read_text() == "*\n"
    assert os.name == "nt" or kept.parents[1].stat().st_mode & 0o077 == 0


def test_where_an_upload_cannot_be_kept_the_code_asks_for_the_table(picker, opened, tmp_path):
    (tmp_path / "rejectwidgets-uploads").write_text("no folder")
    upload(picker, "loans.csv", FORMS["clean"])
    open_picked(picker)
    assert rw.reproducing_code(opened[0]).startswith("# frame:")


@pytest.mark.parametrize(("n_rows", "proposed"), [(999, "5 folds"), (1000, "one split")])
def test_folds_are_proposed_for_a_small_table(picker, opened, n_rows, proposed):
    upload(picker, "loans.csv", loans(n_rows).to_csv(index=False).encode())
    assert find(picker, "Test by").label == proposed
    open_picked(picker)
    assert len(opened[0].dataset.folds) == (5 if proposed == "5 folds" else 0)


def test_rows_are_divided_by_a_group_or_by_time_and_that_column_is_no_feature(picker, opened):
    frame = loans(200).assign(customer=[f"c{i // 4}" for i in range(200)])
    upload(picker, "loans.csv", frame.to_csv(index=False).encode())
    find(picker, "Learn from").label = ("opened", "score", "customer")
    find(picker, "Test by").label = "one split"
    find(picker, "Divide").label = "keeping each customer together"
    assert "customer" not in find(picker, "Learn from").label
    open_picked(picker)
    find(picker, "Divide").label = "in order of opened"
    unfold_reading_options(picker)
    find(picker, "Encoding").value = "utf-8"
    open_picked(picker)
    grouped, timed = opened
    assert not set(grouped.rows("train")["customer"]) & set(grouped.rows("test")["customer"])
    assert timed.rows("train")["opened"].max() < timed.rows("test")["opened"].min()
    assert grouped.dataset.columns == ("opened", "score")
    assert "opened" not in timed.dataset.columns


def test_a_table_of_another_library_or_with_lists_in_its_cells():
    bench = rw.Workbench(pa.table(LOANS.assign(tags=[["a"], []] * 20)))
    open_picked(bench)
    assert len(bench.study.rows("all")) == len(LOANS)


@pytest.fixture(scope="module")
def trained():
    study = rw.Study(loans(200), "outcome", model=small(), folds=3, columns=["age", "amount"])
    study.train().adopt_threshold(max_reject_rate=0.1)
    return study


def test_a_saved_study_opens_where_it_was_and_brings_its_table(trained):
    bench = rw.Workbench()
    find(bench, "Example").value = "moons"
    open_picked(bench)
    turn_to(bench, "Data")
    upload(bench, "loans.study", to_bytes(trained))
    assert bench.study.decisions().equals(trained.decisions())
    names = {}
    exec(rw.reproducing_code(bench.study), names)
    assert names["study"].decisions().equals(trained.decisions())
    turn_to(bench, "Data")
    assert (find(bench, "Test by").value, find(bench, "Learn from").label) == (3, ("amount", "age"))
    find(bench, "Undo").click()
    turn_to(bench, "Data")
    assert (bench.study.target, find(bench, "Target").label) == ("label", "label")
    rw.save(trained, "loans.study")
    assert rw.Workbench("loans.study").study.threshold == trained.threshold


def test_a_saved_model_decides_a_file_and_is_judged_on_a_table(trained, picker, opened):
    upload(picker, "model.rw", to_bytes(trained.model))
    assert "model.rw is a saved model" in words(picker) and not opened
    find(picker, "Decide a file").value = ({"name": "week.csv", "content": FORMS["clean"]},)
    assert f"40 rows, {trained.model.decide(LOANS).rejected.sum()} of them" in words(picker)
    upload(picker, "loans.csv", FORMS["clean"])
    open_picked(picker)
    names = {}
    exec(rw.reproducing_code(opened[0]), names)
    for study in (opened[0], names["study"]):
        assert study.decisions("all").equals(trained.model.decide(LOANS))
    content = workbook(KW1=TYPED[:31], KW2=TYPED)
    find(picker, "Decide a file").value = ({"name": "weeks.xlsx", "content": content},)
    assert "“Sheet" in words(picker)
    find(picker, "Sheet").label = "KW1"
    assert "weeks.xlsx: 30 rows" in words(picker)
    find(picker, "Untick to train a new model on the table").value = False
    open_picked(picker)
    assert not opened[1].trained


def test_a_saved_file_that_was_cut_short_loses_nothing(trained, picker, opened):
    find(picker, "Example").value = "moons"
    upload(picker, "loans.study", to_bytes(trained)[:2000])
    assert "cut short" in words(picker)
    open_picked(picker)
    assert opened[0].target == "label"


def test_a_studys_notes_name_a_control_and_stand_under_no_other_table():
    bench = rw.Workbench(LOANS, "outcome")
    assert "'case' is set aside" in words(bench) and "name it in “Learn from”" in words(bench)
    turn_to(bench, "Data")
    find(bench, "Example").value = "moons"
    assert "set aside" not in words(bench)


def test_closing_frees_every_comm():
    before = set(_instances)
    bench = rw.Workbench()
    for name in ("moons", "blobs"):
        find(bench, "Example").value = name
        open_picked(bench)
        turn_to(bench, "Export")
        turn_to(bench, "Data")
    bench.close()
    assert set(_instances) <= before
