"""The command's arguments, messages and exit status."""

import argparse
import re
import signal
import sys
from collections.abc import Sequence
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from rejectwidgets.cli.scoring import score_file
from rejectwidgets.cli.tutorials import open_tutorials
from rejectwidgets.data.reading.options import Options
from rejectwidgets.data.writing import DECISION_PREFIX

_READING = [field.name for field in fields(Options)]
_ARGUMENT = re.compile(rf"\b({'|'.join(_READING)})=(True|False|\[.*?\]|'.*?')?")
_ABOUT = """\
With no command: copy the tutorials to this folder, overwriting nothing, and open JupyterLab on
the first. Other options, such as --no-browser or --port=8890, are passed to JupyterLab.

commands:
  decide MODEL TABLE -o OUT   score a table with a saved model; see `rejectwidgets decide -h`
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["decide"]:
            _decide(_decide_parser().parse_args(words[1:]))
        else:
            open_tutorials(_lab_options(words))
    except (OSError, ValueError) as error:
        _tell(str(error))
        return 1
    except KeyboardInterrupt:
        _tell("Stopped; nothing was written.")
        return 130
    return 0


def _lab_options(words: list[str]) -> list[str]:
    parser = _Parser(
        prog="rejectwidgets",
        usage="%(prog)s [JupyterLab's options] | decide ...",
        description=_ABOUT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if words and not words[0].startswith("-"):
        parser.error(f"there is no command {words[0]!r}")
    given, lab_options = parser.parse_known_args(words)
    if given.version:
        print(version("rejectwidgets"))
        parser.exit()
    return lab_options


def _decide_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rejectwidgets decide",
        description="Write every row and column of TABLE, followed by the model's decisions.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a saved model")
    add("table", metavar="TABLE", type=Path, help="CSV, TSV, spaced text, xlsx or Parquet")
    kinds = "a .csv, .tsv, .txt, .xlsx or .parquet file to write"
    add("-o", "--output", metavar="OUT", type=Path, required=True, help=kinds)
    add("--prefix", default=DECISION_PREFIX, help="of the new columns (default: %(default)s)")
    add("--verbatim", action="store_true", help="put no ' before text that looks like a formula")
    add = parser.add_argument_group("for a TABLE that is ambiguous").add_argument
    add("--sheet", help="the sheet of a workbook")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row names the columns")
    add("--skip-rows", type=int, metavar="N", help="how many rows stand above the table")
    add("--separator", type=lambda text: text.replace("\\t", "\t"), help="between cells; \\t: tab")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--day-first", action=argparse.BooleanOptionalAction, help="01/02/2025 is in February")
    add("--missing", nargs="*", metavar="MARK", help="all that stands for a missing value")
    add("--encoding", help="of text that is not UTF-8, UTF-16 or cp1252")
    return parser


def _decide(given: argparse.Namespace) -> None:
    options = Options(**{name: getattr(given, name) for name in _READING})
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the draft is removed
    try:
        notes = score_file(
            given.model, given.table, given.output, options, given.prefix, given.verbatim
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    for note in notes:
        _tell(note)


def _tell(message: str) -> None:
    """Print one line, in which the reader's arguments have become the command's options."""

    def as_option(argument: re.Match[str]) -> str:
        name, value = argument[1].replace("_", "-"), argument[2] or ""
        if value in ("True", "False"):
            return f"--{name}" if value == "True" else f"--no-{name}"
        return f"--{name} {value.strip('[]')}".strip()

    print(
        "rejectwidgets:", " ".join(_ARGUMENT.sub(as_option, message).splitlines()), file=sys.stderr
    )
