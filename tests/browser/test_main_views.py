import pytest
from playwright.sync_api import expect

from tests.browser.lab import button

TOY = """
model = rw.RejectClassifier(n_prototypes=1, random_state=0)
study = rw.Study(rw.example("two_gaussians", n_rows=400), "label", model=model)
"""


def regions(view):
    return view.locator(".rw-RegionExplorer svg image")


def at(image, notebook, x, y):
    """Return the page coordinates of a spot of the plane."""
    image.scroll_into_view_if_needed()
    (left, right), (low, high) = notebook.value("[list(plot.regions.x), list(plot.regions.y)]")
    box = image.bounding_box()
    across, down = (x - left) / (right - left), (high - y) / (high - low)
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


@pytest.fixture
def explorer(notebook):
    view = notebook.run(f"{TOY}view = rw.RegionExplorer(study.train()); plot = view._plot; view")
    expect(view.locator(".object_grp").nth(400)).to_be_attached()
    return view


def test_train_pause_step_and_finish_on_real_data(notebook):
    view = notebook.run(
        'bench = rw.Workbench(rw.example("breast_cancer"), "diagnosis"); study = bench.study; bench'
    )
    view.get_by_label("Speed").select_option("slow")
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

    view.get_by_label("Speed").select_option("full")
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
    expect(view).to_contain_text("Train the model to see the bill")


def test_a_cost_edit_changes_the_regions_and_the_bill(notebook):
    view = notebook.run(f"{TOY}rw.Workbench(study.train())")
    expect(view.locator(".rw-totals")).to_be_visible()
    picture = regions(view).get_attribute("href")
    reject = view.get_by_label("reject", exact=True)
    reject.fill("0.05")
    reject.press("Enter")
    expect(view).to_contain_text("θ* = 0.05")
    expect(regions(view)).not_to_have_attribute("href", picture)
    expect(view.get_by_label("θ", exact=True)).to_have_value("0.05")
    assert notebook.value("[study.costs.reject, study.theta]") == [0.05, 0.05]
    coverage = notebook.value("study.evaluate().coverage")
    expect(view).to_contain_text(f"It decides {coverage:.1%}")

    error = view.get_by_label("error", exact=True)
    error.fill("-1")
    error.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("must cost more than a correct answer")
    expect(error).to_have_value("1")


def test_a_cell_of_the_matrix_is_edited(notebook):
    view = notebook.run(f"{TOY}rw.CostEditor(study.train())")
    view.get_by_label("Costs").select_option("matrix")
    miss = view.locator(".rw-grid input").nth(3)
    miss.fill("5")
    miss.press("Enter")
    notebook.wait_until("study.costs.matrix == ((0, 1), (5, 0))")
    expect(view).to_contain_text("θ* = 0.12")


def test_a_prototype_is_dragged(notebook, explorer):
    mouse, image = notebook.page.mouse, regions(explorer)
    picture = image.get_attribute("href")
    mouse.move(*at(image, notebook, *notebook.value("study.classifier.prototypes_[0].tolist()")))
    mouse.down()
    mouse.move(*at(image, notebook, -2, 1.5), steps=12)
    mouse.up()
    notebook.wait_until("np.allclose(study.classifier.prototypes_[0], [-2, 1.5], atol=0.06)")
    expect(image).not_to_have_attribute("href", picture)


def test_a_click_shows_a_spot_and_a_row(notebook, explorer):
    corner = notebook.value("[plot.regions.x[0] + 0.1, plot.regions.y[1] - 0.1]")
    notebook.page.mouse.click(*at(regions(explorer), notebook, *corner))
    expect(explorer.locator(".rw-probe")).to_contain_text("expected cost")
    assert notebook.value("view._spot[0].tolist()") == pytest.approx(corner, abs=0.05)

    row = notebook.value("int(study.rows('all')['x1'].idxmax())")
    spot = notebook.value(f"study.rows('all').loc[{row}, ['x1', 'x2']].tolist()")
    notebook.page.mouse.click(*at(regions(explorer), notebook, *spot))
    expect(explorer.locator(".rw-probe")).to_contain_text(f"Row {row} ")
    assert notebook.value(f"study.selection == ({row},)")


def test_theta_moves_by_keyboard_and_a_cell_moves_the_slider(notebook, explorer):
    notebook.execute("study.theta = 0.12345")
    expect(explorer.get_by_label("θ", exact=True)).to_have_value("0.123")
    assert notebook.value("study.theta") == 0.12345
    explorer.get_by_role("slider").press("ArrowRight")
    notebook.wait_until("study.theta == 0.124")
    button(explorer, "Use θ*").click()
    notebook.wait_until("study.theta == 0.2")


def test_the_page_never_sends_theta_back(notebook, explorer):
    notebook.execute("seen = []; study.observe(lambda change: seen.append(change.new), 'theta')")
    thetas = [0.1 + 0.0103 * i for i in range(30)] + [0.9, 0.9001, 0.1, -0.4, -0.4001, 0.3001]
    notebook.execute(f"import asyncio\nfor study.theta in {thetas}: await asyncio.sleep(0.06)")
    expect(explorer.get_by_label("θ", exact=True)).to_have_value("0.3")
    notebook.page.wait_for_timeout(500)
    assert notebook.value("seen") == thetas
