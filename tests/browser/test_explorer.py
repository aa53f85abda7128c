import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, enter, until

TOY = """
frame = rw.example("two_gaussians", n_rows=400)
model = rw.RejectClassifier(n_prototypes=1, random_state=0)
"""
DIGITS = """
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
frame = rw.example("digits")
study = rw.Study(frame, frame.columns[-1], model=LinearDiscriminantAnalysis()).train()
"""
# Of the symbols of one kind on the page: how many lie on the picture's grey, and how many in all.
ON_GREY = """async (view, kind) => {
    const picture = new Image(), area = view.querySelector('.rw-area').getBoundingClientRect()
    const mark = view.querySelector('svg image'), frame = mark.getBoundingClientRect()
    picture.src = mark.getAttribute('href')
    await picture.decode()
    const pen = new OffscreenCanvas(frame.width, frame.height).getContext('2d')
    pen.drawImage(picture, 0, 0, frame.width, frame.height)
    const paths = [...view.querySelectorAll(`.rw-points .rw-${kind}`)].map(p => p.getAttribute('d'))
    const spots = [...paths.join('').matchAll(/M([-.\\d]+) ([-.\\d]+)/g)]
    const grey = spots.filter(([, x, y]) => {
        const at = [+x + area.x - frame.x, +y + area.y - frame.y]
        const [red, green, blue, alpha] = pen.getImageData(...at, 1, 1).data
        return alpha && red == green && green == blue
    })
    return [grey.length, spots.length]
}"""


def explore(notebook, setup, plane=None):
    view = notebook.run(f"{setup}\nview = rw.RegionExplorer(study, plane={plane!r}); view")
    expect(view.locator(".rw-dot").first).to_be_attached()
    expect(view.locator("svg image")).to_be_visible()
    button(view, "More about the picture").click()
    expect(view).to_contain_text("Drawn:")
    notebook.page.wait_for_function(
        """() => {
            const [a, b] = ['.rw-area', '.rw svg image'].map(
                part => document.querySelector(part).getBoundingClientRect())
            return ['left', 'right', 'top', 'bottom'].every(side => Math.abs(a[side] - b[side]) < 1)
        }"""
    )
    return view


@pytest.fixture
def explorer(notebook):
    return explore(notebook, f"{TOY}study = rw.Study(frame, 'label', model=model).train()")


def at(view, notebook, spot):
    """Return the page coordinates of a spot of the plane, which the kernel works out."""
    image = view.locator("svg image")
    image.scroll_into_view_if_needed()
    across, up = notebook.value(f"view._plot.window.shares(np.array({spot}, float)).tolist()")
    box = image.bounding_box()
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def picture(view):
    """Return the bytes of the regions' picture, as text."""
    return view.locator("svg image").evaluate(
        "async mark => (await (await fetch(mark.getAttribute('href'))).bytes()).join()"
    )


def of_row(position):
    return f"view._regions.place(np.array([{position}]))[0]"


def drag(notebook, start, end):
    mouse = notebook.page.mouse
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=12)
    mouse.up()


def test_every_mistake_and_rejection_is_drawn_on_its_own_region(notebook):
    view = explore(notebook, DIGITS)
    for reject in (0.2, 0.05):
        notebook.execute(f"study.costs = rw.Costs(reject={reject}); d = study.decisions('all')")
        rejections = notebook.value("int(d.rejected.sum())")
        mistakes = notebook.value("int(((d.label != study.truth('all')) & ~d.rejected).sum())")
        until(lambda n=rejections: view.evaluate(ON_GREY, "box")[1] == n, "the rejections")
        expect(view).to_contain_text("100% lie on the region of their own decision")
        boxes, crosses, dots = (view.evaluate(ON_GREY, kind) for kind in ("box", "cross", "dot"))
        assert (boxes[1], crosses[1], dots[1] + crosses[1]) == (rejections, mistakes, 1797)
        assert boxes[0] >= 0.95 * rejections and dots[0] - boxes[0] + crosses[0] <= 10

    view.get_by_label("Place by").select_option("what tells the classes apart (LDA)")
    expect(view).to_contain_text("This flat view misleads")
    view.get_by_label("Place by").select_option("two columns")
    expect(view).to_contain_text("held at their medians")
    assert notebook.value("all(frame[axis.label].nunique() > 1 for axis in view._plot.figure.axes)")


@pytest.mark.parametrize("n_classes", [2, 3, 26, 150])
def test_scores_have_a_plane_whose_borders_follow_theta(notebook, n_classes):
    view = explore(
        notebook,
        f"proba = np.random.default_rng(0).dirichlet([0.5 / {n_classes}] * {n_classes}, 900)\n"
        "study = rw.Study.from_scores(proba.argmax(axis=1), proba)",
    )
    first = picture(view)
    enter(view, "θ", "0,05")
    expect(view).to_contain_text("θ: set by hand")
    until(lambda: picture(view) != first, "new regions")
    on_band, boxes = view.evaluate(ON_GREY, "box")
    assert boxes == notebook.value("int((proba.max(axis=1) < 0.95).sum())")
    assert on_band >= 0.95 * boxes
    if n_classes == 26:  # every lane is named, and no name covers another
        names = view.locator(".axis").last.locator(".tick text")
        expect(names).to_have_text([str(k) for k in range(26)])
        first, second = (names.nth(k).bounding_box() for k in range(2))
        assert second["y"] - first["y"] >= first["height"] - 1


def test_a_drag_moves_a_prototype_and_one_undo_takes_it_back(notebook, explorer):
    first = picture(explorer)
    notebook.execute("before = study.classifier")
    start = at(explorer, notebook, "before.prototypes_[0]")
    drag(notebook, start, at(explorer, notebook, [-2, 1.5]))
    notebook.wait_until("np.allclose(study.classifier.prototypes_[0], [-2, 1.5], atol=0.06)")
    notebook.wait_until("not view._dragging")
    until(lambda: picture(explorer) != first, "new regions")
    button(explorer, "Undo").click()
    until(lambda: picture(explorer) == first, "the first regions")
    assert notebook.value("study.classifier is before")


def test_a_click_moves_no_prototype_and_a_clamped_one_is_marked(notebook, explorer):
    notebook.execute("study.move_prototype(0, [-30, 0]); before = study.state")
    expect(explorer.locator(".rw-clamped")).to_have_count(1)
    expect(explorer).to_contain_text("beyond the edge")
    for diamond in explorer.locator(".rw-prototype").all():
        box = diamond.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        notebook.execute("view._spot = study.selected_case = None")
        drag(notebook, (x, y), (x + 2, y + 1))  # a hand is never quite still
        notebook.wait_until("view._spot is not None or study.selected_case is not None")
        assert notebook.value("study.state is before")


def test_the_pointer_names_and_picks_the_very_row_though_labels_repeat(notebook):
    view = explore(
        notebook,
        f"{TOY}frame.index = ['<b>twin'] * 400\n"
        "study = rw.Study(frame, 'label', model=model).train()\n"
        "boxed = np.flatnonzero(study.decisions('all').rejected)\n"
        "case = int(boxed[frame.x2.iloc[boxed].argmax()])",
    )
    x, y = at(view, notebook, of_row("case"))
    notebook.page.mouse.move(x + 2.5, y)
    expect(view.locator(".rw-hint")).to_contain_text("Row <b>twin (truly")
    expect(view.locator(".rw-hint")).to_contain_text("Rejected. Torn between")
    notebook.page.mouse.click(x + 2.5, y)
    posterior = notebook.value("f\"{study.proba('all').iloc[case, 0]:.3f}\"")
    expect(view.locator(".rw-probe")).to_contain_text(posterior)
    expect(view.locator(".rw-reasons")).to_contain_text("log-odds")
    assert notebook.value("study.selected_rows == (case,)")

    notebook.execute("corner = view._plot.window.spots(np.array([0.02, 0.97]))")
    notebook.page.mouse.click(*at(view, notebook, "corner"))
    expect(view.locator(".rw-probe")).to_contain_text("At (")
    assert notebook.value("np.allclose(view._spot, corner, atol=0.05) and not study.selection")


@pytest.mark.parametrize("plane", [None, "probabilities"])
def test_a_far_case_comes_with_its_reason(notebook, plane):
    view = explore(
        notebook,
        f"{TOY}frame.loc[399, ['x1', 'x2']] = 4, 4\n"
        "model.set_params(outlier_rate=0.02)\n"
        "frame['part'] = ['train', 'train', 'tuning', 'test'] * 100\n"
        "study = rw.Study(frame, 'label', model=model, split='part').train()",
        plane,
    )
    notebook.page.mouse.click(*at(view, notebook, of_row(399)))
    expect(view.locator(".rw-probe")).to_contain_text("Row 399 ")
    expect(view.locator(".rw-reasons")).to_contain_text("Unlike the training rows")


def test_a_box_selects_for_the_cases_view_and_zooms(notebook, explorer):
    first = picture(explorer)
    drag(notebook, at(explorer, notebook, [-1, 1]), at(explorer, notebook, [1, -1]))
    expect(explorer).to_contain_text("cases are selected")
    notebook.execute("reach = frame[['x1', 'x2']].abs().max(axis=1); got = {*study.selected_rows}")
    assert notebook.value("{*reach.index[reach < 0.95]} <= got <= {*reach.index[reach < 1.05]}")
    count = notebook.value("len(got)")

    button(explorer, "Zoom in").click()
    expect(explorer).to_contain_text(f"Drawn: {count} of")
    until(lambda: picture(explorer) != first, "new regions")
    on_band, boxes = explorer.evaluate(ON_GREY, "box")
    assert on_band >= 0.95 * boxes > 0
    button(explorer, "Zoom out").click()
    until(lambda: picture(explorer) == first, "the first regions")
    expect(notebook.run("rw.Cases(study)")).to_contain_text(f"{count} of the 400 rows are selected")


def test_the_keys_reach_cases_ranges_and_prototypes(notebook, explorer):
    keys, hint = notebook.page.keyboard, explorer.locator(".rw-hint")
    leftmost = notebook.value("frame.x1.nsmallest(3).index.tolist()")
    explorer.get_by_role("application").focus()
    keys.press("ArrowRight")
    expect(hint).to_contain_text(f"Row {leftmost[0]} ")
    keys.press("Enter")
    expect(explorer.locator(".rw-probe")).to_contain_text(f"Row {leftmost[0]} ")
    keys.press("Shift+ArrowRight")
    keys.press("Shift+ArrowRight")
    notebook.wait_until(f"set(study.selected_rows) == set({leftmost})")
    keys.press("ArrowDown")
    keys.press("Enter")
    notebook.wait_until("len(study.selected_rows) == 1")
    assert notebook.value("bool(view._regions.rows.outcomes[study.selected_case])")
    keys.press("Escape")
    notebook.wait_until("not study.selection")

    notebook.execute("before = study.classifier; x = before.prototypes_[0, 0]")
    keys.press("Tab")
    for presses in (1, 2, 3):
        keys.press("ArrowLeft")
        moved = f"x - {presses} * view._plot.window.size[0] / 100"
        notebook.wait_until(f"np.isclose(study.classifier.prototypes_[0, 0], {moved}, atol=1e-4)")
    notebook.execute("study.undo()")
    assert notebook.value("study.classifier is before")


def test_theta_moves_by_keyboard_and_a_cell_moves_the_slider(notebook, explorer):
    notebook.execute("study.theta = 0.12345")
    expect(explorer.get_by_label("θ", exact=True)).to_have_value("0.123")
    assert notebook.value("study.theta") == 0.12345
    explorer.get_by_role("slider").press("ArrowRight")
    notebook.wait_until("study.theta == 0.124")
    button(explorer, "Let the costs set θ").click()
    notebook.wait_until("study.theta == 0.2")


def test_the_page_never_sends_theta_back(notebook, explorer):
    notebook.execute("seen = []; study.observe(lambda change: seen.append(change.new), 'theta')")
    thetas = [0.1 + 0.0103 * i for i in range(30)] + [0.9, 0.9001, 0.1, -0.4, -0.4001, 0.3001]
    notebook.execute(f"import asyncio\nfor study.theta in {thetas}: await asyncio.sleep(0.06)")
    expect(explorer.get_by_label("θ", exact=True)).to_have_value("0.3")
    notebook.page.wait_for_timeout(500)
    assert notebook.value("seen") == thetas


def test_an_axis_shows_its_new_labels_when_they_change(notebook):
    view = notebook.run(
        "from rejectwidgets.widgets.parts.chart import NamedRows\n"
        "chart = NamedRows('risk'); chart.name_rows(['north', 'south']); chart.box"
    )
    expect(view).to_contain_text("south")
    notebook.execute("chart.name_rows(['young', 'middle', 'old'])")
    expect(view).to_contain_text("youngmiddleold")


def test_ticks_that_appear_during_training_get_their_labels(notebook):
    view = notebook.run("rw.Workbench(rw.example('breast_cancer'), 'diagnosis')")
    view.get_by_role("button", name="Train").click()
    expect(view).to_contain_text("Trained on")
    axis = view.locator(".rw-RegionExplorer .axis", has_text="chance of")
    expect(axis).to_contain_text("99%")
    assert all(label.endswith("%") for label in axis.locator(".tick text").all_text_contents())
