import pickle

import pytest

import rejectwidgets as rw
from rejectwidgets.notices import Notice, message_of

NOTICE = Notice("decimal", "Column '{price}' is ambiguous.", "Give {decimal}.", {"decimal": ","})


def test_each_interface_spells_the_remedy_and_leaves_the_users_text_alone():
    error = rw.FileError(NOTICE)
    assert str(error) == "Column '{price}' is ambiguous. Give decimal=','."
    assert message_of(error, lambda name, value: f"--{name} {value}").endswith("Give --decimal ,.")
    assert message_of(KeyError("x")) == "'x'"


@pytest.mark.parametrize(
    ("kind", "base"), [(rw.FileError, ValueError), (rw.DataWarning, UserWarning)]
)
def test_a_notice_comes_back_from_a_worker_process_as_the_standard_class(kind, base):
    raised = pickle.loads(pickle.dumps(kind(NOTICE)))
    assert isinstance(raised, base)
    assert raised.notice == NOTICE
