import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw

PARTS = ("train", "tuning", "test")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(100, size=1000), "D")
    return rw.example("unequal_priors").assign(patient=rng.integers(150, size=1000), day=days)


def parts(study, column):
    return [study.rows(part)[column] for part in PARTS]


def test_every_row_is_in_one_part_and_classes_keep_their_shares(frame):
    labels = parts(rw.Study(frame, "label"), "label")
    assert sorted(pd.concat(labels).index) == list(frame.index)
    for part, share in zip(labels, (0.6, 0.2, 0.2), strict=True):
        expected = share * frame["label"].value_counts()
        assert (part.value_counts() - expected).abs().max() <= 1


def test_the_seed_settles_the_split(frame):
    first, same, other = (rw.Study(frame, "label", random_state=s).rows().index for s in (1, 1, 2))
    assert first.equals(same) and not first.equals(other)


def test_a_group_stays_together_and_is_no_feature(frame):
    study = rw.Study(frame, "label", group="patient")
    assert sum(part.nunique() for part in parts(study, "patient")) == frame["patient"].nunique()
    assert "patient" not in study.dataset.columns


def test_later_rows_are_tested(frame):
    train, tuning, test = parts(rw.Study(frame, "label", time="day"), "day")
    assert train.max() < tuning.min() and tuning.max() < test.min()


def test_the_users_own_column_is_obeyed(frame):
    study = rw.Study(frame.assign(fold=np.resize(PARTS, 1000)), "label", split="fold")
    assert [set(part) for part in parts(study, "fold")] == [{part} for part in PARTS]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group": "patient", "time": "day"}, "only one"),
        ({"group": "ward"}, "not a column"),
        ({"split": "patient"}, "Use only"),
        ({"time": "written"}, "to_datetime"),
        ({"group": "gaps"}, "empty in 1000 rows"),
    ],
)
def test_a_bad_split_names_the_cause(frame, options, cause):
    with pytest.raises(ValueError, match=cause):
        rw.Study(frame.assign(written="03/04/2024", gaps=np.nan), "label", **options)
