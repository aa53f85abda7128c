"""What people do to a notebook while it trains."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, set_speed

STUDY = 'rw.Study(rw.example("blobs", n_rows=300), "label")'
TASKS = "len(__import__('asyncio').all_tasks())"


def start(view):
    set_speed(view, "slow")
    button(view, "Train").click()
    expect(view.locator(".rw-totals")).to_be_visible()


def finish(view):
    set_speed(view, "full")
    expect(view).to_contain_text("Trained on")
    expect(view.get_by_role("alert")).to_have_count(0)


def as_if_left_alone(notebook):
    notebook.execute(f"calm = {STUDY}; calm.costs = study.costs; calm.estimator = study.estimator")
    return notebook.value("calm.train().decisions().equals(study.decisions())")


@pytest.fixture
def training(notebook):
    notebook.execute(f"study = {STUDY}")
    view = notebook.run("bench = rw.Workbench(study); bench")
    start(view)
    return view


def test_a_rerun_cell_takes_over_the_run(notebook, training):
    view = notebook.run_cell(1)
    button(view, "Pause").click()
    expect(view).to_contain_text("Paused")
    button(view, "Train").click()
    finish(view)
    assert as_if_left_alone(notebook)


def test_one_widget_shown_twice_is_live_in_both_places(notebook, training):
    again = notebook.run("bench")
    button(again, "Pause").click()
    expect(training).to_contain_text("Paused")
    button(again, "Train").click()
    finish(again)
    expect(training).to_contain_text("Trained on")
    cost = notebook.value("f'{study.evaluate().cost:.3g}'")
    for view in (training, again):
        expect(view.locator(".rw-totals th + td").first).to_have_text(cost)


def test_two_studies_keep_apart(notebook, training):
    other = notebook.run(
        f"other = {STUDY}; other.costs = rw.Costs(reject=0.1); rw.Workbench(other)"
    )
    start(other)
    button(other, "Pause").click()
    finish(training)
    expect(other).to_contain_text("Paused")
    assert notebook.value("[study.costs.reject, other.costs.reject]") == [0.2, 0.1]
    assert as_if_left_alone(notebook)


def test_a_reloaded_page_finds_the_run(notebook, training):
    notebook.command("docmanager:save")
    notebook.page.reload()
    notebook.wait_for_kernel()
    # ipywidgets gives up on an output if restoring the models takes it past a deadline of 2 s.
    # They are restored either way, so a second display is certain to find them.
    expect(training.locator(".rw-Workbench").or_(training.get_by_text("not found"))).to_be_visible()
    again = notebook.run("bench")
    button(again, "Pause").click()
    expect(again).to_contain_text("Paused")
    button(again, "Train").click()
    finish(again)
    assert as_if_left_alone(notebook)


def test_costs_and_model_change_during_training(notebook, training):
    reject = training.get_by_label("review", exact=True)
    reject.fill("0.1")
    reject.press("Enter")
    button(training, "Settings").click()
    training.get_by_label("Shape").select_option("diagonal")
    notebook.wait_until("study.estimator.covariance == 'diagonal'")
    finish(training)
    assert notebook.value("study.classifier.costs.reject") == 0.1
    assert as_if_left_alone(notebook)


def test_the_data_change_during_training(notebook, training):
    training.get_by_role("tab", name="Data").click()
    training.get_by_label("Example").select_option("moons")
    expect(training).to_contain_text("moons: 1,000 rows")
    button(training, "Open").click()
    expect(training).to_contain_text("Ready: press Train")
    assert notebook.value("[study.training.running, list(bench.study.classes)]") == [
        False,
        ["lower", "upper"],
    ]
    start(training)
    finish(training)


def test_buttons_in_quick_succession(notebook, training):
    words = ["Pause", "Train", "Step", "Reset", "Train", "Train", "Pause", "Step", "Step"] * 4
    training.evaluate(
        """async (view, words) => {
            for (const word of words) {
                [...view.querySelectorAll('button')].find(b => b.innerText == word).click()
                await new Promise(done => setTimeout(done, 25))
            }
        }""",
        [*words, "Reset"],
    )
    expect(training).to_contain_text("Ready: press Train")
    button(training, "Train").click()
    finish(training)
    assert as_if_left_alone(notebook)


def assert_workbenches_leave_nothing_behind(notebook, n_workbenches):
    comms = "len(get_ipython().kernel.comm_manager.comms)"
    observers = "sum(len(kinds['change']) for kinds in study._trait_notifiers.values())"
    counts = f"[{comms}, {TASKS}, {observers}]"
    notebook.execute(f"study = {STUDY}")
    before = notebook.value(counts)
    for _ in range(n_workbenches):
        press_train = (
            "study.reset(); bench = rw.Workbench(study); bench._views['Model'][0]._train.click()"
        )
        during = json.loads(notebook.execute(press_train, counts))
        assert all(now > then for now, then in zip(during, before, strict=True)), (during, before)
        notebook.execute("bench.close()")
    notebook.wait_until(f"{counts} == {before}")


def test_closed_workbenches_leave_nothing_behind(notebook):
    assert_workbenches_leave_nothing_behind(notebook, 3)  # fifty in benchmarks/leaks.py
