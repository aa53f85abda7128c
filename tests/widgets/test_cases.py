import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from tests.widgets.page import find, markup, visible, words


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


def test_far_rows_head_the_list_as_they_do_the_queue():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=1, outlier_rate=0.05, random_state=0)
    study = rw.Study(rw.example("two_gaussians", n_rows=500), "label", model=model).train()
    queue = rw.review_queue(study, reasons=False)
    assert np.isnan(queue["decision_saving"].iloc[0])
    assert listed(rw.Cases(study)) == list(map(str, queue.index[:10]))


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
    assert highlighted(view) == [page[0]] and len(study.selected_rows) == 1
    assert not view.status.value


def test_a_brushed_set_is_listed_whole_and_stays_while_its_cases_are_read():
    study = trained()
    view = rw.Cases(study)
    study.selected_rows = range(8)
    assert sorted(listed(view)) == [f"id{i}" for i in range(8)]
    assert find(view, "Rows").value == "all"
    picks(view)[3].click()
    assert len(listed(view)) == 8 and f"Row {listed(view)[3]} " in words(view)


def test_the_selected_case_has_a_sentence_and_bars_that_follow_the_costs():
    study = trained()
    view = rw.Cases(study)
    picks(view)[0].click()
    row = study.rows().loc[list(study.selection)]
    assert study.model.reasons(row)["why"].item() in words(view)
    part = study.model.explain(row)["x1"].item()
    if study.model.decide(row)["label"].item() != study.classes[-1]:  # the bars' side is fixed
        part = -part
    assert f"{part:+.2g}".replace("-", "−") in words(view) and markup(view).count("<rect") == 2
    study.costs = rw.Costs(reject=None)
    assert "Decided as" in words(view)


def test_ids_that_differ_only_in_the_middle_are_told_apart():
    ids = [f"customer-record-2025-{i:04}-northern-branch-office" for i in range(500)]
    view = rw.Cases(trained(ids))
    assert len(set(listed(view))) == 10 and max(map(len, listed(view))) <= 20


def test_the_views_below_follow_the_rows_on_show():
    study = trained()
    view = rw.Cases(study, by="site")
    find(view, "Rows").value = "train"
    rejected = study.decisions("train").rejected
    for site, marks in rejected.groupby(study.rows("train")["site"].fillna("(missing)")):
        assert f"{site} {len(marks)} " in words(view) and f"{marks.mean():.1%}" in words(view)
    view._tabs.selected_index = 1
    assert f"{rejected.sum()} of these {len(rejected)} rows are rejected" in words(view)
    view.shown, study.theta = False, 0.3
    assert f"{rejected.sum()} of these" in words(view)
    view.shown = True
    assert f"{study.decisions('train').rejected.sum()} of these" in words(view)


def test_rejected_cases_have_the_queues_shortlists():
    study = rw.Study(rw.example("blobs", n_rows=1500), "label", model=LogisticRegression()).train()
    view, lists = rw.Cases(study), rw.review_queue(study, reasons=False)["decision_shortlist"]
    assert re.findall(r'<span title="([a-z][^"]*)"', markup(view)) == lists[:10].tolist()
    picks(view)[1].click()
    assert f"Shortlist: {lists.iloc[1]} " in words(view)
