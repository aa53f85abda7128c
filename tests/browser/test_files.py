import pandas as pd
import pytest
from playwright.sync_api import expect

import rejectwidgets as rw
from tests.data.saved_forms import FORMS, cells, loans, text

QUICK = "rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)"


def press(view, words):
    view.get_by_role("button", name=words, exact=True).click()


def upload(page, view, path, words="Upload"):
    with page.expect_file_chooser() as chooser:
        press(view, words)
    chooser.value.set_files(path)


def save_link(page, view, name, folder):
    with page.expect_download() as started:
        view.get_by_role("link", name=name).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def download(page, view, what, folder):
    press(view, f"Prepare the {what}")
    return save_link(page, view, what, folder)


def test_from_an_upload_to_the_downloads(notebook, tmp_path):
    frame = loans(200).replace({"bad": "=1+1"}).rename(columns={"age": "<b>age</b>"})
    frame.to_csv(tmp_path / "loans.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    (notebook.folder / "loans.csv").write_bytes(FORMS["clean"])  # another of that name
    page = notebook.page
    view = notebook.run(f"bench = rw.Workbench(model={QUICK}); bench")
    upload(page, view, tmp_path / "loans.csv")
    expect(view).to_contain_text("loans.csv: 200 rows and 8 columns")
    expect(view.locator("th", has_text="<b>age</b>")).to_be_visible()
    expect(view.get_by_label("Test by")).to_have_value("5 folds")
    expect(view).to_contain_text("only some of the 200 rows")
    press(view, "Open")
    press(view, "Train")
    notebook.wait_until("bench.study.state.finished")
    view.get_by_role("tab", name="Export").click()
    queue = pd.read_excel(download(page, view, "queue", tmp_path))
    places = notebook.value("rw.review_queue(bench.study).index.tolist()")
    assert queue["row"].tolist() == [place + 2 for place in places]  # as a spreadsheet counts
    model = rw.load(download(page, view, "model", tmp_path))
    on_screen = notebook.value("bench.study.decisions('all')['rejected'].tolist()")
    assert model.decide(frame)["rejected"].tolist() == on_screen
    assert "=1+1" in download(page, view, "report", tmp_path).read_text("utf-8")

    saved = download(page, view, "study", tmp_path)
    figures = "[*study.decisions()['confidence'], study.evaluate().cost]"
    before = notebook.value(f"(lambda study: {figures})(bench.study)")
    view.locator("pre.rw-code").click()
    code = page.evaluate("getSelection().toString()")

    notebook.restart()
    expect(notebook.run(code).get_by_role("tab", name="Export")).to_be_visible()
    assert notebook.value(figures) == pytest.approx(before)
    view = notebook.run("bench = rw.Workbench(); bench")
    upload(page, view, saved)
    expect(view.get_by_role("tab", name="Export")).to_be_visible()
    assert notebook.value(f"(lambda study: {figures})(bench.study)") == before


@pytest.fixture
def slow_page(notebook):
    """A page on which every widget's script misses anywidget's deadline for loading."""
    notebook.page.evaluate(
        """() => {
            window.usualTimeout = AbortSignal.timeout
            AbortSignal.timeout = () => usualTimeout.call(AbortSignal, 0)
        }"""
    )
    yield
    notebook.page.evaluate("() => { AbortSignal.timeout = usualTimeout }")


def test_an_upload_too_large_for_one_message_and_then_a_small_one(notebook, slow_page, tmp_path):
    view = notebook.run("rw.Workbench()")
    for n_rows in (1200, 30):  # 12 MB
        loans(n_rows).assign(remarks="x" * 10_000).to_csv(tmp_path / "loans.csv", index=False)
        upload(notebook.page, view, tmp_path / "loans.csv")
        expect(view).to_contain_text(f"loans.csv: {n_rows:,} rows")


def test_a_path_an_ambiguous_upload_and_a_change_of_columns(notebook, tmp_path):
    (tmp_path / "week.csv").write_bytes(text(cells(opened=lambda _: "01/02/2025")))
    (notebook.folder / "typed.xlsx").write_bytes(FORMS["xlsx"])
    view = notebook.run("bench = rw.Workbench(); bench")
    view.get_by_label("or path").fill("typed.xlsx")
    view.get_by_label("or path").press("Enter")
    expect(view).to_contain_text("typed.xlsx: 40 rows")
    for _ in range(2):  # the same file can be sent again
        view.get_by_label("Example").select_option("moons")
        expect(view).to_contain_text("moons: 1,000 rows")
        upload(notebook.page, view, tmp_path / "week.csv")
        expect(view.get_by_role("alert")).to_contain_text("with “Day first”")
    view.get_by_label("Day first").select_option("yes")
    expect(view).to_contain_text("2025-02-01")
    press(view, "Open")
    view.get_by_role("tab", name="Data").click()
    view.get_by_label("Learn from").select_option(["age", "score"])
    expect(view).to_contain_text("2 chosen")
    press(view, "Open")
    notebook.wait_until("bench.study.dataset.columns == ('age', 'score')")
    view.get_by_role("tab", name="Data").click()
    expect(view.get_by_label("Learn from")).to_be_visible()
