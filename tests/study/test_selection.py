import pandas as pd
import pytest

import rejectwidgets as rw


@pytest.fixture
def study():
    frame = rw.example("blobs", n_rows=60)
    return rw.Study(frame.set_axis(pd.Index([f"id {i % 30}" for i in range(60)])), "label")


def held(study):
    return study.selection, study.selected_rows, study.selected_case


def test_a_position_selects_one_of_the_rows_that_share_a_label(study):
    study.selected_case = 34
    assert held(study) == (("id 4",), (34,), 34)
    study.selection = ["id 5"]
    assert held(study) == (("id 5",), (5, 35), 5)


def test_the_case_moves_within_the_selected_rows_or_replaces_them(study):
    study.selected_rows = [7, 3, 37, 3]
    assert held(study) == (("id 7", "id 3"), (7, 3, 37), 7)
    study.selected_case = 37
    assert held(study) == (("id 7", "id 3"), (7, 3, 37), 37)
    study.selected_rows = range(36, 38)
    assert study.selected_case == 37
    study.selected_case = 8
    assert held(study) == (("id 8",), (8,), 8)
    study.selected_case = None
    assert held(study) == ((), (), None)


def test_observers_see_a_change_whole_and_undo_leaves_it(study):
    study.costs, seen = rw.Costs(reject=0.1), []
    study.observe(lambda _: seen.append(held(study)), "selection")
    study.selected_case = 2
    study.selected_case = 2
    study.undo()
    assert seen == [held(study)] == [(("id 2",), (2,), 2)]


@pytest.mark.parametrize("positions", [[60], [-1], [1.5], ["id 1"], [True]])
def test_what_is_no_position_is_refused(study, positions):
    study.selected_case = 2
    with pytest.raises(ValueError, match="whole numbers from 0 to 59"):
        study.selected_rows = positions
    assert study.selected_rows == (2,)
