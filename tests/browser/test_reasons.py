from playwright.sync_api import expect

from tests.browser.test_tutorial_views import Reader

STUDY = """
frame = rw.example("two_gaussians", n_rows=2000)
frame["site"] = np.where(frame["x1"].abs() < 0.5, "<b>near", "far")
model = rw.RejectClassifier(n_prototypes=1, random_state=0)
study = rw.Study(frame, "label", model=model, columns=["x1", "x2"]).train()
"""


def test_a_clicked_case_shows_its_sentence_bars_and_starting_value(notebook):
    view = notebook.run(f"{STUDY}rw.Cases(study)")
    view.locator(".rw-picks button").nth(4).click()
    card = view.locator(".rw-reasons")
    expect(card).to_contain_text("A typical row starts at")
    why = notebook.value("study.model.reasons(frame.loc[list(study.selection)])['why'].item()")
    expect(card).to_contain_text(why)
    assert card.locator("rect").first.bounding_box()["width"] > 20
    notebook.execute("study.selected_rows = range(3)")
    expect(view).to_contain_text("3 of the")
    expect(view.locator(".rw-picks button:visible")).to_have_count(3)


def test_a_case_with_an_unknown_cell_comes_first_and_names_it(notebook):
    view = notebook.run(
        f"{STUDY}frame.loc[study.rows().index[7], ['x1', 'x2']] = np.nan, 99\n"
        "rw.Cases(rw.Study(frame, 'label', model=model, columns=['x1', 'x2']).train())"
    )
    view.locator(".rw-picks button").first.click()
    expect(view.locator(".rw-reasons")).to_contain_text("'x2' is far out of range, 'x1' is blank")


def test_the_columns_that_drive_the_rejections_follow_theta(notebook):
    view = notebook.run(f"{STUDY}rw.Reasons(study)")
    bars = view.locator("path.line[d*='L']")
    expect(bars).to_have_count(1)
    x1, x2 = (view.locator(".tick text", has_text=name).bounding_box() for name in ("x1", "x2"))
    assert x1["y"] < x2["y"] and bars.bounding_box()["width"] > 300
    notebook.execute("study.theta = 1")
    expect(view).to_contain_text("rejects none")
    expect(bars).to_be_hidden()


def test_groups_are_marked_crossed_and_plotted(notebook):
    view = notebook.run(f"{STUDY}rw.Groups(study, by='site')")
    expect(view.get_by_role("row", name="<b>near")).to_contain_text("▲ 100.0%")
    expect(view.locator(".object_grp")).to_have_count(2)
    view.get_by_label("and by").select_option("x2")
    expect(view.locator(".object_grp")).to_have_count(8)
    view.get_by_label("Plot").select_option("cost")
    expect(view.locator(".axislabel").first).to_have_text("cost (test rows)")


def test_the_tutorials_steps_work_in_order(notebook):
    reader = Reader(notebook, 9)
    notebook.look(width=1280)
    explore_the_cases(reader.view_above("first ticket", "Reasons tab", "costliest mistakes"))
    explore_the_groups(reader.view_above("Plot to risk", "`channel`", "`amount`"))
    reader.finish()


def explore_the_cases(view):
    first, card = view.locator(".rw-picks button").first, view.locator(".rw-reasons")
    first.click()
    expect(card).to_contain_text("Torn between")
    expect(card).to_contain_text("A typical row starts at")

    view.get_by_role("tab", name="Reasons").click()
    pairs = view.locator("table", has_text="most often torn between")
    expect(pairs.locator("tr").nth(1)).to_contain_text("billing and refund")
    expect(view.locator(".rw-Reasons .tick text", has_text="subject")).to_be_visible()
    heights = {
        name: view.locator(".rw-Reasons .tick text", has_text=name).bounding_box()["y"]
        for name in ("subject", "amount", "photo", "channel")
    }
    assert min(heights, key=heights.get) == "subject"

    view.get_by_label("List").select_option("costliest mistakes")
    expect(view).to_contain_text("accepted and wrong")
    first.click()
    expect(card).to_contain_text("Decided as")


def explore_the_groups(view):
    lines = view.locator(".rw-groups table").first.locator("tr")
    expect(view.get_by_role("columnheader", name="given sales")).to_be_visible()
    for box in view.locator(".rw-groups .rw-scroll").all():
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
    view.get_by_label("Plot").select_option("risk")
    expect(view).to_contain_text("risk in %")
    expect(view.locator(".rw-chart-key")).to_contain_text("gap beyond chance")
    expect(lines.filter(has_text="German").locator("td").nth(4)).to_contain_text("▲")
    expect(lines.filter(has_text="Welsh")).to_contain_text("small")

    view.get_by_label("and by").select_option("channel")
    expect(lines).to_have_count(10)

    view.get_by_label("and by").select_option("nothing")
    view.get_by_label("Group by").select_option("amount")
    expect(lines).to_have_count(5)
