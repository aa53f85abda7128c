"""`rejectwidgets app`: the whole job on a page of its own, with no Python."""

import argparse
from pathlib import Path

from rejectwidgets.cli.server import serve
from rejectwidgets.deployment.database import is_sqlite
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.storage.models import is_saved, load_study_or_rule
from rejectwidgets.storage.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Serve a page that studies a table, puts its rule to use, and saves every change: to this "
        "machine alone, and behind a token."
    )
    add = parser.add_argument
    kinds = "a table, a saved study or model, or a deployment"
    add("file", metavar="FILE", type=Path, nargs="?", help=kinds)
    kept = "where the work is kept (default: %(default)s)"
    add("--folder", type=Path, default=Path("~/rejectwidgets-work"), help=kept)
    add("--port", type=_port, default=8866, help="or the next free one (default: %(default)s)")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--trust", action="append", default=[], metavar="TYPE", help="a type that FILE may load")


def run(args: argparse.Namespace) -> None:
    file = args.file and args.file.expanduser().absolute()
    if file is not None:
        _check(file, args.trust)
    workspace = Workspace(args.folder)
    if file is not None:
        workspace.place = "file=1"
    code = (
        "import os\n"
        "from rejectwidgets.widgets.app.page import Page\n"
        f"os.chdir({str(Path.cwd())!r})\n"
        f"Page({str(workspace.folder)!r}, os.environ['QUERY_STRING'], "
        f"file={file and str(file)!r}, trusted={args.trust!r})"
    )
    serve(code, args.port, workspace.secret, opens_browser=not args.no_browser)


def _check(file: Path, trusted: list[str]) -> None:
    """Refuse here what only another command line can mend. The page shows a table's faults."""
    if not file.exists():
        raise FileNotFoundError(f"There is no file {str(file)!r}. Give the path of one, or none.")
    if is_sqlite(file):
        _ = Deployment(file, trusted=trusted).rule
    elif is_saved(file):
        load_study_or_rule(file, trusted=trusted)


def _port(typed: str) -> int:
    if not (typed.isdigit() and 0 < int(typed) < 2**16):
        raise argparse.ArgumentTypeError(f"{typed!r} is no number from 1 to 65535")
    return int(typed)
