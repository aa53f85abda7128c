import pickle

import execnet
import pytest

import rejectwidgets as rw
from rejectwidgets.notices import Notice, message_of
from rejectwidgets.widgets.parts.reading_options import as_control

NOTICE = Notice("decimal", "Column '{price}' is ambiguous.", "Give {decimal}.", {"decimal": ","})


def test_each_interface_spells_the_remedy_and_leaves_the_users_text_alone():
    error = rw.FileError(NOTICE)
    assert str(error) == "Column '{price}' is ambiguous. Give decimal=','."
    assert message_of(error, lambda name, value: f"--{name} {value}").endswith("Give --decimal ,.")
    assert message_of(KeyError("x")) == "'x'"


def test_a_sentence_about_what_an_interface_lacks_is_left_out_even_from_a_note():
    remedy = "Drop it from {columns}. Or call {code}."
    note = str(Notice("leak", "It leaks.", remedy, {"columns": None, "code": "drop({1})"}))
    assert note == "It leaks. Drop it from columns=. Or call drop({1})."
    assert message_of(note, as_control) == "It leaks. Drop it from “Learn from” in the Data tab."


@pytest.mark.parametrize(
    ("kind", "base"), [(rw.FileError, ValueError), (rw.DataWarning, UserWarning)]
)
def test_a_notice_comes_back_from_a_worker_process_as_the_standard_class(kind, base):
    raised = pickle.loads(pickle.dumps(kind(NOTICE)))
    assert isinstance(raised, base)
    assert raised.notice == NOTICE


def test_a_warning_can_be_sent_between_the_processes_of_a_test_run():
    warning = rw.DataWarning(NOTICE)
    assert execnet.loads(execnet.dumps(str(warning))) == NOTICE.text()
    assert message_of(warning, lambda name, value: f"--{name} {value}").endswith("--decimal ,.")
