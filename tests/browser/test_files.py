import pandas as pd
from playwright.sync_api import expect

import rejectwidgets as rw
from tests.data.saved_forms import FORMS, cells, loans, text

QUICK = "rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)"


def press(view, words):
    view.get_by_role("button", name=words, exact=True).click()


def upload(notebook, view, name, content):
    with notebook.page.expect_file_chooser() as chooser:
        view.get_by_role("button", name="Upload").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def download(notebook, view, what, folder):
    press(view, f"Prepare the {what}")
    with notebook.page.expect_download() as started:
        view.get_by_role("link", name=what).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def test_from_an_upload_to_the_downloads(notebook, tmp_path):
    frame = loans(200).replace({"bad": "=1+1"}).rename(columns={"age": "<b>age</b>"})
    content = frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252")
    view = notebook.run(f"bench = rw.Workbench(model={QUICK}); bench")
    upload(notebook, view, "loans.csv", content)
    expect(view).to_contain_text("loans.csv: 200 rows and 8 columns")
    expect(view.locator("th", has_text="<b>age</b>")).to_be_visible()
    press(view, "Open")
    press(view, "Train")
    notebook.wait_until("bench.study.state.finished")
    view.get_by_role("tab", name="Export").click()
    queue = pd.read_excel(download(notebook, view, "queue", tmp_path))
    places = notebook.value("rw.review_queue(bench.study).index.tolist()")
    assert queue["row"].tolist() == [place + 2 for place in places]  # as a spreadsheet counts
    model = rw.load(download(notebook, view, "model", tmp_path))
    on_screen = notebook.value("bench.study.decisions('all')['rejected'].tolist()")
    assert model.decide(frame)["rejected"].tolist() == on_screen
    assert "=1+1" in download(notebook, view, "report", tmp_path).read_text("utf-8")

    view.locator("pre.rw-code").click()
    (notebook.folder / "loans.csv").write_bytes(content)
    notebook.execute(notebook.page.evaluate("getSelection().toString()"))
    assert notebook.value("study.decisions().equals(bench.study.decisions())")


def test_a_path_an_ambiguous_upload_and_a_change_of_columns(notebook):
    (notebook.folder / "typed.xlsx").write_bytes(FORMS["xlsx"])
    view = notebook.run("bench = rw.Workbench(); bench")
    view.get_by_label("or path").fill("typed.xlsx")
    view.get_by_label("or path").press("Enter")
    expect(view).to_contain_text("typed.xlsx: 40 rows")
    for _ in range(2):  # the same file can be sent again
        view.get_by_label("Example").select_option("moons")
        expect(view).to_contain_text("moons: 1,000 rows")
        upload(notebook, view, "week.csv", text(cells(opened=lambda _: "01/02/2025")))
        expect(view.get_by_role("alert")).to_contain_text("day_first=True")
    view.get_by_label("day_first").select_option("True")
    expect(view).to_contain_text("2025-02-01")
    press(view, "Open")
    view.get_by_role("tab", name="Data").click()
    view.get_by_label("Learn from").select_option(["age", "score"])
    expect(view).to_contain_text("2 chosen")
    press(view, "Open")
    notebook.wait_until("bench.study.dataset.columns == ('age', 'score')")
    view.get_by_role("tab", name="Data").click()
    expect(view.get_by_label("Learn from")).to_be_visible()
