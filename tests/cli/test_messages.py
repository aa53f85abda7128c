import io

import pytest

import rejectwidgets as rw
from rejectwidgets.cli.messages import caught_warnings, tell
from rejectwidgets.data.reading.options import in_read_table
from rejectwidgets.notices import InputError, Notice


@pytest.mark.parametrize(
    ("argument", "value", "spelled"),
    [
        ("skip_rows", None, "--skip-rows"),
        ("quoting", False, "--no-quoting"),
        ("separator", ";", "--separator ';'"),
        ("extra_missing", ["NA", "no value"], "--extra-missing NA 'no value'"),
        ("trusted", ["a.B", "c.D"], "--trust a.B --trust c.D"),
    ],
)
def test_a_remedy_names_the_commands_option(capsys, argument, value, spelled):
    tell(Notice("test", "No.", f"Use {{{argument}}}.", {argument: value}))
    assert capsys.readouterr().err == f"rejectwidgets: No. Use {spelled}.\n"


def test_an_error_names_both_ways_and_leaves_a_users_text_alone(capsys):
    with pytest.raises(InputError, match="with day_first=True or False") as raised:
        rw.read_table(io.BytesIO(b"header=True {a},y\n01/02/2025,a\n03/04/2025,b\n"))
    tell(raised.value)
    told = capsys.readouterr().err
    assert "Column 'header=True {a}'" in told
    assert told.endswith("with --day-first or --no-day-first.\n")


def test_a_warning_names_the_commands_option():
    with caught_warnings() as caught:
        rw.read_table(io.BytesIO(b"x,country\n1,NA\n2,DE\n3,FR\n"))
    assert caught[0].startswith("Warning: ")
    assert caught[0].endswith("use --extra-missing NA.")


def test_only_a_remedy_with_an_argument_sends_the_user_to_read_table():
    with pytest.raises(InputError, match="Do so in read_table"), in_read_table():
        rw.read_table(io.BytesIO(b"x;y\n1,234;a\n5,678;b\n"))
    with pytest.raises(InputError, match=r"decimal=\.$"), in_read_table():
        raise InputError(Notice("test", "A column is named decimal=."))
