"""A slip of the hand loses nothing, and gets a message in the screen's own words."""

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, costs_by_class, enter, open_tab, set_speed

TOY = """
model = rw.RejectClassifier(n_prototypes=1, random_state=0)
study = rw.Study(rw.example("two_gaussians", n_rows=400), "label", model=model).train()
"""


@pytest.fixture
def editor(notebook):
    return notebook.run(f"{TOY}rw.CostEditor(study)")


@pytest.fixture
def cells(editor):
    costs_by_class(editor)
    cells = editor.locator(".rw-grid input")
    expect(cells.last).to_have_value("0.2")
    return cells


@pytest.fixture
def bench(notebook):
    return notebook.run(f"{TOY}first = study.state; bench = rw.Workbench(study); bench")


def shows(cells, *texts):
    for i, text in enumerate(texts):
        expect(cells.nth(i)).to_have_value(text)


def test_a_decimal_comma_is_read(notebook, editor):
    enter(editor, "review", "0,5")
    expect(editor.get_by_label("review", exact=True)).to_have_value("0.5")
    assert notebook.value("study.costs.reject") == 0.5


def test_a_bad_number_is_named_by_its_label_and_the_field_goes_back(notebook, editor):
    button(editor, "More costs").click()
    for label, typed, said, kept in (
        ("wrong answer", "", "“wrong answer” is empty", "1"),
        ("wrong answer", "abc", "“wrong answer” is “abc”", "1"),
        ("reviewer errs %", "150", "from 0 to 100", "0"),
    ):
        enter(editor, label, typed)
        expect(editor.get_by_role("alert")).to_contain_text(said)
        expect(editor.get_by_label(label, exact=True)).to_have_value(kept)
    assert notebook.value("study.costs == rw.Costs()")


@pytest.mark.parametrize("keys", [["Tab"], ["Enter", "Tab"]])
def test_a_matrix_is_taken_as_typed(notebook, editor, cells, keys):
    typed = ["1", "5", "3", "20", "2", "4"]
    cells.first.click()
    for text in typed:
        notebook.page.keyboard.type(text)
        for key in keys:
            notebook.page.keyboard.press(key)
    notebook.wait_until("(study.costs.matrix, study.costs.reject) == (((1, 5), (20, 2)), (3, 4))")
    shows(cells, *typed)
    expect(editor.get_by_role("alert")).to_have_count(0)
    expect(editor).not_to_contain_text("not in use")


def test_a_refused_cell_stays_marked_until_escape(notebook, editor, cells):
    cells.first.fill("9")
    cells.first.press("Enter")
    expect(editor.get_by_role("alert")).to_contain_text("the right label costs 9")
    notebook.execute("study.costs = rw.Costs(error=2)")
    shows(cells, "9", "2")
    expect(editor).to_contain_text("not in use")
    cells.first.press("Escape")
    shows(cells, "0", "2")
    expect(editor.get_by_role("alert")).to_have_count(0)
    expect(editor).not_to_contain_text("not in use")


def test_a_matrix_is_pasted_and_one_press_takes_it_back(notebook, editor, cells):
    notebook.page.context.grant_permissions(["clipboard-write"])
    cells.first.click()
    sheet = "\tpositive\tnegative\treview\r\npositive\t0\t12,5\t1\r\nnegative\t2\t0\t0,75\r\n"
    notebook.page.evaluate("text => navigator.clipboard.writeText(text)", sheet)
    cells.first.press("ControlOrMeta+v")
    shows(cells, "0", "2", "0.75", "12.5", "0", "1")
    assert notebook.value("study.costs.matrix") == [[0, 2], [12.5, 0]]
    button(editor, "Undo").click()
    shows(cells, "0", "1", "0.2", "1", "0", "0.2")


@pytest.mark.parametrize("slip", ["Step", "Train", "Reset", "Let the costs set θ"])
def test_one_press_takes_back_another(notebook, bench, slip):
    set_speed(bench, "slow")
    button(bench, "More about the picture").click()
    button(bench, slip).click()
    notebook.wait_until("study.state is not first")
    button(bench, "Undo").click()
    expect(button(bench, "Redo")).to_be_enabled()
    expect(bench).to_contain_text("Trained on")
    assert notebook.value("study.state is first and not study.training.running")


def test_open_in_the_data_tab_is_taken_back(notebook, bench):
    open_tab(bench, "Data")
    button(bench, "Open").click()
    expect(bench).to_contain_text("Ready: press Train")
    button(bench, "Undo").click()
    expect(bench).to_contain_text("Trained on")
    assert notebook.value("bench.study is study and study.state is first")
    open_tab(bench, "Data")
    expect(button(bench, "Open")).to_be_enabled()
    button(bench, "Redo").click()
    expect(bench).to_contain_text("Ready: press Train")


@pytest.mark.parametrize("moved_first", [False, True])
def test_what_settings_shows_is_what_trains(notebook, bench, moved_first):
    move = "study.move_prototype(0, [-2, 1])"
    notebook.execute(move * moved_first)
    button(bench, "Settings").click()
    enter(bench, "Prototypes", "3")
    expect(bench).to_contain_text("The settings changed")
    notebook.execute(move * (not moved_first))
    set_speed(bench, "full")
    button(bench, "Train").click()
    expect(bench).to_contain_text("Trained on")
    assert notebook.value("len(study.classifier.prototypes_)") == 6


def test_traces_of_other_costs_say_so(bench):
    enter(bench, "review", "0.1")
    trainer = bench.locator(".rw-Trainer")
    button(trainer, "How it learns").click()
    expect(trainer).to_contain_text("The costs changed")
    expect(trainer).to_contain_text("Bayes θ* 0.2")


def test_the_winner_of_a_comparison_is_taken_with_one_press(notebook):
    notebook.execute(
        "study = rw.Study(rw.example('moons'), 'label', model=rw.lecture_classifiers()['LDA'])"
    )
    view = notebook.run("rw.Comparison(study.train(), ['QDA', 'SVM'])")
    button(view, "Compare").click()
    expect(view).to_contain_text("Cheapest on these rows: SVM")
    before = notebook.value("study.evaluate().cost")
    button(view, "Use in the study").click()
    expect(view).to_contain_text("The study uses SVM")
    assert notebook.value("study.evaluate().cost") < before
