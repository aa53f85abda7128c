import time
from contextlib import closing

from playwright.sync_api import expect

from tests.browser import lab
from tests.browser.lab import button, enter, until
from tests.browser.test_deployment import filled

PICTURES = """
from io import BytesIO
from IPython.display import Markdown
from PIL import Image
from sklearn.linear_model import LogisticRegression
frame = rw.example("two_gaussians", n_rows=500)
Image.new("L", (32, 32)).save(file := BytesIO(), "png")
frame["scan"] = [file.getvalue(), "https://example.invalid/a.png"] * 250
frame["letter"] = [f"{i} " + "word " * 300 + "The end." for i in range(500)]
study = rw.Study(frame, "label", model=LogisticRegression()).train()
"""


def first_free_case(deployment):
    with closing(deployment.review()) as session:
        session.look_away()  # a claim of its own could take the case from the desk
        session.start()
        return session.case.id


def test_a_click_on_a_picture_shows_its_case_and_no_address_is_fetched(notebook):
    asked = []
    notebook.page.on("request", lambda request: asked.append(request.url))
    view = notebook.run(f"{PICTURES}rw.Cases(study)")
    expect(view.locator(".rw-tiles button:visible")).to_have_count(18)
    picture = view.locator(".rw-tiles img").first
    expect(picture).to_have_js_property("naturalWidth", 32)
    picture.click(force=True)  # its tile's button lies over it
    letter = view.locator(".rw-selected .rw-text")
    expect(letter).to_contain_text("The end.")
    assert letter.evaluate("box => box.scrollWidth <= box.clientWidth && box.clientHeight > 100")
    expect(view.locator(".rw-tiles")).to_contain_text("an address is never fetched")
    assert not [address for address in asked if "example.invalid" in address]


def test_render_may_display_as_well_as_return(notebook):
    view = notebook.run(
        f"{PICTURES}study.selected_case = 3\n"
        "def show(row):\n"
        "    display(Markdown(f'**Case {row.name}**'))\n"
        "    return row[['x1']].to_frame()\n"
        "rw.RegionExplorer(study, render=show)"
    )
    expect(view.locator(".rw-seen strong")).to_have_text("Case 3")
    expect(view.locator(".rw-seen table")).to_contain_text("x1")
    notebook.execute("study.selected_case = 4")
    expect(view.locator(".rw-seen strong")).to_have_text("Case 4")


def test_a_case_is_claimed_only_while_it_is_in_sight_and_in_use(notebook, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    order, page = deployment.queue().index, notebook.page
    view = notebook.run(
        "import ipywidgets as w\n"
        f"desk = rw.Review(rw.Deployment({str(deployment.path)!r}), reviewer='day')\n"
        "w.Tab([w.HTML('Elsewhere'), desk], titles=['Other', 'Desk'])"
    )
    expect(view.get_by_text("Elsewhere")).to_be_visible()
    assert first_free_case(deployment) == order[0]
    view.get_by_role("tab", name="Desk").click()
    expect(view).to_contain_text("The model says")
    assert first_free_case(deployment) == order[1]
    view.get_by_role("tab", name="Other").click()
    until(lambda: first_free_case(deployment) == order[0], "the case to be free")
    deployment.record({order[0]: "bad"})
    view.get_by_role("tab", name="Desk").click()
    expect(view).to_contain_text(f"Case {order[1]} of")

    page.evaluate(f"() => {{ window.now = Date.now; Date.now = () => {time.time() + 700} * 1000 }}")
    until(lambda: first_free_case(deployment) == order[1], "an idle reviewer's case to be free")
    page.evaluate("() => { Date.now = window.now }")
    page.mouse.move(300, 300)
    until(lambda: first_free_case(deployment) == order[2], "the case to be claimed again")


def test_a_case_can_be_answered_as_soon_as_it_shows(notebook, tmp_path, request):
    deployment = filled(tmp_path / "desk.db")
    case = deployment.queue().index[3]
    notebook.execute(
        "import time, unittest.mock\n"
        "reasons = 'rejectwidgets.widgets.views.review.bars_alone'\n"
        "slow_reasons = unittest.mock.patch(reasons, lambda *_: time.sleep(2) or '')\n"
        "slow_reasons.start()"
    )
    request.addfinalizer(lambda: notebook.execute("slow_reasons.stop()"))  # the kernel is shared
    view = notebook.run(f"rw.Review(rw.Deployment({str(deployment.path)!r}), reviewer='day')")
    expect(view).to_contain_text("The model says")
    enter(view, "Find", case)
    expect(view).to_contain_text(f"Case {case} of")
    notebook.page.keyboard.press("2")
    expect(view).to_contain_text(f"Saved: case {case} is good.")


def test_the_name_the_setting_the_note_and_the_answers_outlast_a_reload(notebook, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    order, keys = deployment.queue().index, notebook.page.keyboard
    code = f"{lab.IMPORTS}\nrw.Review(rw.Deployment({str(deployment.path)!r}))"
    view = notebook.run(code)
    expect(view).to_contain_text("Type your name")
    view.get_by_role("button", name="bad").click()
    expect(view).to_contain_text("Nothing was saved")
    view.get_by_label("Hide the model's label").check()
    enter(view, "Reviewer", "day")
    keys.type("c")
    keys.type("12 <b>units")
    view.get_by_role("button", name="bad").click()  # with no Enter after the note
    expect(view).to_contain_text(f"Saved: case {order[0]} is bad.")

    notebook.page.reload()
    notebook.wait_for_kernel()
    notebook.restart()
    view = notebook.run(code)
    expect(view.get_by_label("Reviewer")).to_have_value("day")
    expect(view.get_by_label("Hide the model's label")).to_be_checked()
    expect(view).to_contain_text(f"1 of {len(order)} answered")
    view.get_by_role("button", name="Your answers").click()
    button(view, f"{order[0]}: bad").click()
    expect(view).to_contain_text("12 <b>units")
    keys.press("2")
    expect(view).to_contain_text(f"Corrected: case {order[0]} is good, not bad.")
    keys.type(f"f{order[0]}\n")
    expect(view).to_contain_text("day answered “good”")
    expect(view).not_to_contain_text("The model says")
    assert deployment.answers().query("reviewer == 'day'")["label"].tolist() == ["bad", "good"]
