from playwright.sync_api import expect

from tests.browser.lab import button, costs_by_class, set_speed

TOY = """
model = rw.RejectClassifier(n_prototypes=1, random_state=0)
study = rw.Study(rw.example("two_gaussians", n_rows=400), "label", model=model)
"""


def regions(view):
    return view.locator(".rw-RegionExplorer svg image")


def test_train_pause_step_and_finish_on_real_data(notebook):
    view = notebook.run(
        'bench = rw.Workbench(rw.example("breast_cancer"), "diagnosis"); study = bench.study; bench'
    )
    set_speed(view, "slow")
    blank = regions(view).get_attribute("href")
    button(view, "Train").click()
    expect(regions(view)).not_to_have_attribute("href", blank)
    expect(notebook.run("study.training.running")).to_contain_text(
        "True"
    )  # other cells run meanwhile

    button(view, "Pause").click()
    expect(view).to_contain_text("Paused")
    notebook.execute("paused = study.classifier")
    notebook.page.wait_for_timeout(1200)
    assert notebook.value("study.classifier is paused")
    button(view, "Step").click()
    notebook.wait_until("study.classifier is not paused and not study.training.running")

    set_speed(view, "full")
    button(view, "Train").click()
    expect(view).to_contain_text("Trained on 343 rows")
    expect(view.locator(".rw-totals")).to_contain_text(
        notebook.value("f'{study.evaluate().cost:.3g}'")
    )
    assert view.locator(".rw-Trainer path.line").first.get_attribute("d").count("L") > 10
    notebook.execute("blocking = rw.Study(study.rows('all'), 'diagnosis').train()")
    assert notebook.value("blocking.decisions().equals(study.decisions())")
    assert notebook.value("blocking.theta == study.theta")

    button(view, "Reset").click()
    expect(view).to_contain_text("Train the model to see what it saves")


def test_a_cost_edit_changes_the_regions_and_the_bill(notebook):
    view = notebook.run(f"{TOY}rw.Workbench(study.train())")
    expect(view.locator(".rw-totals")).to_be_visible()
    picture = regions(view).get_attribute("href")
    reject = view.get_by_label("review", exact=True)
    reject.fill("0.05")
    reject.press("Enter")
    expect(view).to_contain_text("θ* = 0.05")
    expect(regions(view)).not_to_have_attribute("href", picture)
    expect(view.get_by_label("θ", exact=True)).to_have_value("0.05")
    assert notebook.value("[study.costs.reject, study.theta]") == [0.05, 0.05]
    coverage = notebook.value("study.evaluate().coverage")
    expect(view).to_contain_text(f"Decides {coverage:.1%}")

    error = view.get_by_label("wrong answer", exact=True)
    error.fill("-1")
    error.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("must cost more than a correct answer")
    expect(error).to_have_value("1")


def test_a_cell_of_the_matrix_is_edited(notebook):
    view = notebook.run(f"{TOY}rw.CostEditor(study.train())")
    costs_by_class(view)
    miss = view.locator(".rw-grid input").nth(3)
    miss.fill("5")
    miss.press("Enter")
    notebook.wait_until("study.costs.matrix == ((0, 1), (5, 0))")
    expect(view).to_contain_text("θ* = 0.12")
