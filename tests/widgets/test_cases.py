import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import find, visible, words


def trained(index=None, **options):
    frame = rw.example("two_gaussians", n_rows=500)
    frame = frame.assign(site=["north", "south", None, "south"] * 125, amount=np.arange(500.0))
    frame.index = [f"id{i}" for i in range(500)] if index is None else index
    return rw.Study(
        frame, "label", model=LogisticRegression(), columns=["x1", "x2"], **options
    ).train()


def picks(view):
    return [part for part in visible(view) if (part.tooltip or "").startswith("Select row")]


def listed(view):
    return [pick.description for pick in picks(view)]


def highlighted(view):
    return [pick.description for pick in picks(view) if pick.button_style]


def queue(study):
    decided = study.decisions()
    return list(decided[decided.rejected].sort_values("doubt", ascending=False).index)


def test_the_pages_hold_the_whole_queue_in_order():
    study = trained()
    view = rw.Cases(study)
    seen = listed(view)
    for _ in range((len(queue(study)) - 1) // 10):
        find(view, "Next").click()
        seen += listed(view)
    assert find(view, "Next").disabled
    assert seen == queue(study) and len(seen) > 20
    study.theta = 0.45
    assert listed(view) == queue(study)
    study.theta = 1
    assert "Lower θ" in words(view)


def test_mistakes_come_costliest_first():
    study = trained(stakes="amount", costs=rw.Costs(reject=None))
    view = rw.Cases(study)
    find(view, "List").label = "costliest mistakes"
    wrong = study.rows()[study.decisions().label != study.truth()]
    assert listed(view) == list(wrong["amount"].nlargest(10).index)


def test_the_selection_goes_both_ways():
    study = trained()
    view, explorer = rw.Cases(study), rw.RegionExplorer(study)
    picks(view)[2].click()
    assert study.selection == (queue(study)[2],)
    assert f"Row {queue(study)[2]} " in words(explorer)
    picks(view)[2].click()
    assert study.selection == ()

    for label in (queue(study)[25], study.rows("train")["x1"].idxmax()):
        study.selection = (label,)
        assert highlighted(view) == [label]
    assert (find(view, "Rows").value, find(view, "List").value) == ("train", "selected")


def test_select_all_takes_every_page():
    study = trained()
    view = rw.Cases(study)
    find(view, "Select all").click()
    assert list(study.selection) == queue(study)
    find(view, "Select none").click()
    assert study.selection == ()


@pytest.mark.parametrize(
    "index",
    [
        np.arange(500) % 50,
        pd.MultiIndex.from_product([range(250), ["a", "b"]]),
        pd.date_range("2025-01-01", periods=500),
    ],
    ids=["repeated", "two levels", "dates"],
)
def test_any_index_is_selected_by_its_labels(index):
    study = trained(index)
    view = rw.Cases(study)
    find(view, "Next").click()
    page = listed(view)
    picks(view)[0].click()
    assert study.selection == (queue(study)[10],)
    assert listed(view) == page
    assert set(highlighted(view)) == {page[0]}
    assert ("so 10 are selected" in words(view)) == study.rows("all").index.has_duplicates
    assert not view.status.value


def test_groups_show_on_whom_the_rejections_fall():
    study = trained()
    view = rw.Cases(study, by="site")
    rejected = study.decisions().rejected.groupby(study.rows()["site"].fillna("(missing)"))
    for site, marks in rejected:
        assert f"{site} {len(marks)} {marks.sum()} " in words(view)
        assert f"{1 - marks.mean():.1%}" in words(view)
    find(view, "Group by").label = "amount"
    assert f"{study.rows()['amount'].min():g} to " in words(view)
    with pytest.raises(ValueError, match="'town' is not a column"):
        rw.Cases(study, by="town")


def test_a_class_without_test_rows_keeps_its_line():
    study = rw.Study.from_scores(["a", "b"] * 5, [[0.5, 0.4, 0.1]] * 10, labels="abc")
    assert "c 0 0 – – –" in words(rw.Cases(study))
