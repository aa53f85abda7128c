"""Choose the subcommand, and turn its errors into one line and an exit status."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from rejectwidgets.cli.messages import tell
from rejectwidgets.cli.tutorials import open_tutorials

# Each is a module of this package, with `add_arguments(parser)` and `run(arguments)`, which may
# return an exit status. Only the one that is run is imported.
_COMMANDS = {
    "app": "do the whole job on a page of its own, with no Python",
    "decide": "score a table with a saved model, or as a deployment's next batch",
    "deploy": "put a saved model in use, in a deployment",
    "queue": "write a deployment's waiting cases as a spreadsheet",
    "record": "record the answers in that spreadsheet",
    "outcomes": "record what turned out to be true",
    "status": "print a deployment's figures, and fail on an alarm",
}
_ABOUT = """\
With no command: copy the tutorials to this folder, overwriting nothing, and open JupyterLab on
the first. Other options, such as --no-browser or --port=8890, are passed to JupyterLab.

commands (see `rejectwidgets COMMAND -h`):
""" + "".join(f"  {name:<10}{summary}\n" for name, summary in _COMMANDS.items())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows writes to a pipe in its code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if words and words[0] in _COMMANDS:
            return _run(words[0], words[1:], owns_process=argv is None)
        open_tutorials(_lab_options(words))
    except (ImportError, OSError, ValueError) as error:
        tell(error)
        return 1
    except KeyboardInterrupt:
        tell("Stopped; nothing was written.")
        return 130
    return 0


def _run(name: str, words: list[str], *, owns_process: bool) -> int:
    if owns_process:
        gc.disable()  # searching the imported libraries for garbage takes half a second
    command = import_module(f"rejectwidgets.cli.{name}")
    if owns_process:
        gc.freeze()
        gc.enable()
    parser = _Parser(prog=f"rejectwidgets {name}", allow_abbrev=False)
    command.add_arguments(parser)
    return command.run(parser.parse_args(words)) or 0


def _lab_options(words: list[str]) -> list[str]:
    parser = _Parser(
        prog="rejectwidgets",
        usage="%(prog)s [JupyterLab's options] | COMMAND ...",
        description=_ABOUT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if words and not words[0].startswith("-"):
        parser.error(f"there is no command {words[0]!r}")
    known, lab_options = parser.parse_known_args(words)
    if known.version:
        print(version("rejectwidgets"))
        parser.exit()
    return lab_options
