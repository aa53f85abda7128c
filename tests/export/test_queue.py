import numpy as np
import pandas as pd

import rejectwidgets as rw
from rejectwidgets.export.queue import with_row_names


def study_of(frame, **options):
    return rw.Study.from_scores([0, 1] * 3, frame["p"], frame=frame, **options)


FRAME = pd.DataFrame(
    {"p": [0.3, 0.01, 0.5, 0.6, 0.9, 0.75], "sum": [1, 1, 1, 1, 10, 1]}, index=list("abcdef")
)


def test_the_queue_holds_the_rejected_rows_by_what_a_review_saves():
    queue = rw.review_queue(study_of(FRAME, stakes="sum"), "all")
    assert list(queue.index) == list("ecdaf")
    np.testing.assert_allclose(queue["decision_saving"], [0.8, 0.3, 0.2, 0.1, 0.05])
    assert queue["sum"].tolist() == [10, 1, 1, 1, 1]
    assert queue["decision_label"].tolist() == [1, 0, 1, 0, 1]


def test_it_is_of_the_test_rows_and_may_be_empty():
    study = study_of(FRAME)
    decisions = study.decisions("test")
    assert set(rw.review_queue(study).index) == set(decisions.index[decisions["rejected"]])
    study.costs = rw.Costs(reject=None)
    assert rw.review_queue(study).shape == (0, 6)


def test_a_repeated_index_and_clashing_names_lose_nothing():
    frame = FRAME.set_axis([7] * 6).assign(decision_label="mine", row="mine too")
    queue = with_row_names(rw.review_queue(study_of(frame), "all"))
    assert queue["p"].tolist() == [0.5, 0.6, 0.3, 0.75]
    first = queue.iloc[0][["row (2)", "row", "decision_label", "decision_label (2)"]]
    assert first.tolist() == [7, "mine too", "mine", 0]
