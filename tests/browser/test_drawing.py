import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, until
from tests.browser.test_explorer import picture
from tests.browser.test_layout import assert_readable, serious_findings

CURVED = """
model = rw.lecture_classifiers()["QDA"]
study = rw.Study(rw.example("two_gaussians", n_rows=200), "label", model=model).train()
view = rw.RegionExplorer(study); view
"""


def stroke(view, *shares, pane=0):
    """Drag through spots of a picture, given as shares of it from its lower left corner."""
    area, mouse = view.locator(".rw-area").nth(pane), view.page.mouse
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    spots = [(box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]) for x, y in shares]
    mouse.move(*spots[0])
    mouse.down()
    for spot in spots[1:]:
        mouse.move(*spot, steps=3)
    mouse.up()


def take(view, tool):
    """Choose a tool, and wait until the picture has it."""
    button(view, tool).or_(button(view, f"● {tool}")).click()
    view.page.wait_for_timeout(300)


def test_points_are_painted_from_nothing_erased_taken_back_and_saved(notebook):
    view = notebook.run("view = rw.RegionExplorer(); study = view.study; view")
    expect(view).to_contain_text("Paint at least five points")
    expect(view.locator(".rw-area")).to_be_visible()
    frame, blank = view.locator(".rw-area").bounding_box(), picture(view)
    stroke(view, (0.3, 0.2), (0.3, 0.8))
    take(view, "b")
    stroke(view, (0.7, 0.2), (0.7, 0.8))
    expect(view).to_contain_text("drag to paint more")
    assert notebook.value("study.model.predict([[-1.9, 0], [1.9, 0]]).tolist()") == ["a", "b"]
    assert picture(view) != blank and view.locator(".rw-area").bounding_box() == frame

    painted, regions = notebook.value("len(study.rows('all'))"), picture(view)
    take(view, "Eraser")
    stroke(view, (0.3, 0.5), (0.3, 0.9))
    notebook.wait_until(f"len(study.rows('all')) < {painted} - 10 and study.state.finished")
    button(view, "Undo").click()
    expect(view).to_contain_text(f"Of {painted} points")
    until(lambda: picture(view) == regions, "the regions as they were")

    button(view, "Paste or save points").click()
    view.get_by_label("Paste here").fill("0,5\t2,25\tc\n0,75\t2,5\tc\n1,5\t2,5\tc")
    button(view, "Add these rows").click()
    expect(view).to_contain_text(f"Of {painted + 3} points")
    with notebook.page.expect_download() as saving:
        view.get_by_role("link", name="points.csv").click()
    saved = pd.read_csv(saving.value.path())
    assert len(saved) == painted + 3 and saved.iloc[-1].tolist() == [1.5, 2.5, "c"]


def test_the_keys_paint_erase_and_undo(notebook):
    view, keys = notebook.run(CURVED), notebook.page.keyboard
    button(view, "Draw points").press("Enter")
    view.get_by_label("Brush", exact=True).select_option("one point")
    notebook.wait_until("view._plot.layer.marks['paint']['radius'] == 0")
    view.get_by_role("application").focus()
    for key in ("ArrowUp", "ArrowUp", "Enter", "Shift+ArrowRight", "Shift+ArrowRight"):
        keys.press(key)
    expect(view).to_contain_text("Of 203 points")
    shares = "view._plot.window.shares(study.rows('all').tail(3)[['x1', 'x2']].to_numpy())"
    assert notebook.value(
        f"np.allclose({shares}, [[0.5, 0.55], [0.525, 0.55], [0.55, 0.55]], atol=1e-3)"
    )
    keys.press("ControlOrMeta+z")
    expect(view).to_contain_text("Of 202 points")
    button(view, "Eraser").press("Space")
    notebook.wait_until("view._plot.layer.marks['paint']['colour'] is None")
    view.get_by_role("application").press("Shift+ArrowLeft")
    notebook.wait_until("201 not in study.rows('all').index")


def test_models_side_by_side_zoom_together_and_follow_a_stroke_on_any_of_them(notebook):
    view = notebook.run(CURVED)
    expect(view).to_contain_text("The best possible rule costs 0.112")
    assert view.locator(".rw-band").get_attribute("d").count("M") == 2
    button(view, "Side by side").click()
    for name in ("Paper's objective", "Mended objective"):
        button(view, name).click()
        expect(view).to_contain_text(f"{name}: costs")
    stroke(view, (0.4, 0.3), (0.7, 0.7), pane=2)
    button(view, "Zoom in").click()
    notebook.wait_until("view._zooms and all(p.plot.window == view._zooms[0] for p in view._panes)")
    ticks = lambda k: view.locator(".rw-regions").nth(k).locator(".tick text").all_text_contents()  # noqa: E731
    until(lambda: ticks(0) == ticks(1) == ticks(2), "the same axes")
    button(view, "Draw points").click()
    take(view, "positive")
    stroke(view, (0.1, 0.2), (0.1, 0.8), pane=1)
    notebook.wait_until(
        "study.dataset.edited and all(p.study.trained and p.study.dataset is study.dataset "
        "for p in view._panes)"
    )


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_the_tools_can_be_read_and_axe_finds_nothing_serious(notebook, theme):
    notebook.look(theme=theme, width=900)
    view = notebook.run(CURVED).locator(".rw-RegionExplorer")
    for words in ("Draw points", "Paste or save points", "Side by side", "LDA"):
        button(view, words).click()
    expect(view).to_contain_text("LDA: costs")
    assert_readable(view)
    assert serious_findings(notebook) == []


def test_a_clicked_cases_card_is_whole_and_in_view_on_a_laptop(notebook):
    notebook.look(width=1280, height=800)
    view = notebook.run(CURVED.replace("rw.RegionExplorer", "rw.Workbench"))
    expect(view.locator(".rw-dot").first).to_be_attached()
    view.evaluate("view => view.scrollIntoView({block: 'start'})")
    notebook.execute("study.selected_case = 0")
    expect(view.locator(".rw-card")).to_contain_text("Bars")
    expect(view.locator(".rw-card")).to_be_in_viewport(ratio=0.99)
    for table in view.locator(".rw-card .rw-scroll").all():
        assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    button(view, "Close").click()
    expect(view.locator(".rw-card")).to_be_hidden()
