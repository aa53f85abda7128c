import base64
import gc
import subprocess
import sys
from io import BytesIO

import ipywidgets as w
import pytest
from ipywidgets.widgets.widget import _instances as open_widgets
from PIL import Image
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import costs_by_class, find, visible, words


@pytest.fixture
def study():
    return rw.Study(rw.example("blobs", n_rows=150), "label", model=LogisticRegression()).train()


def tour(bench):
    """Open each tab in turn."""
    [tabs] = [part for part in visible(bench) if isinstance(part, w.Tab)]
    for index in [*range(2, len(tabs.children)), 0, 1]:  # ending where it began
        tabs.selected_index = index
        yield


def observers(study):
    return sum(len(kinds["change"]) for kinds in study._trait_notifiers.values())


def test_closing_frees_every_comm_and_observer(study):
    gc.collect()
    before = set(open_widgets), observers(study)
    bench = rw.Workbench(study)
    costs_by_class(bench)
    list(tour(bench))
    assert observers(study) > before[1]
    bench.close()
    assert (set(open_widgets), observers(study)) == before


def test_every_control_has_a_tooltip(study):
    bench = rw.Workbench(study)
    find(bench, "Settings").value = True
    for _ in tour(bench):
        controls = [part for part in visible(bench) if hasattr(part, "disabled")]
        assert controls and not [control for control in controls if not control.tooltip]


@pytest.mark.parametrize("reject", [0.2, 0.0, 5.0, None])
def test_no_tab_fails_at_any_reject_cost(study, reject):
    study.costs = rw.Costs(reject=reject)
    bench = rw.Workbench(study)
    for _ in tour(bench):
        panels = [part for part in visible(bench) if hasattr(part, "status")]
        assert [panel.status.value for panel in panels] == [""] * len(panels)


def test_a_hidden_tab_computes_nothing_and_catches_up(study, monkeypatch):
    bench = rw.Workbench(study)
    tabs = tour(bench)
    next(tabs)
    draws = []
    monkeypatch.setattr(rw.RegionExplorer, "draw", lambda view: draws.append(view))
    study.costs = rw.Costs(reject=0.125)
    assert not draws
    list(tabs)
    assert draws and "θ* = 0.125" in words(bench)


def test_undo_and_redo_walk_through_every_kind_of_change(study):
    bench = rw.Workbench(study)
    undo, redo = find(bench.body.children[1], "Undo"), find(bench.body.children[1], "Redo")
    states = [study.state]
    find(bench, "review").value = 0.1
    states.append(study.state)
    [slider] = [part for part in visible(bench) if isinstance(part, w.IntSlider)]
    for steps in (120, 130, 140):  # one drag
        slider.value = steps
    states.append(study.state)
    for press in ("Step", "Reset"):
        find(bench, press).click()
        states.append(study.state)
    assert undo.tooltip == "Undo Reset" and redo.disabled
    for press, expected in ((undo, states[-2::-1]), (redo, states[1:])):
        for state in expected:
            press.click()
            assert study.state is state


def test_a_reader_with_no_kernel_gets_a_picture(study):
    bundle = rw.Workbench(study)._repr_mimebundle_()
    picture = Image.open(BytesIO(base64.b64decode(bundle["image/png"])))
    assert len(picture.getcolors()) > 20
    assert bundle["text/plain"] == "Workbench()"


def test_a_view_needs_a_study():
    for view in (rw.Trainer, rw.RegionExplorer, rw.CostEditor):
        with pytest.raises(TypeError, match=r"Study\(frame"):
            view(rw.example("blobs"))


def test_importing_the_package_loads_no_widget_library():
    check = "import sys, rejectwidgets; print({'ipywidgets', 'bqplot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
