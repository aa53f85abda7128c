"""`rejectwidgets app`: serve the Workbench or a deployment as a page of its own, through Voilà."""

import argparse
import logging
import os
import secrets
import tempfile
import webbrowser
from pathlib import Path
from threading import Thread

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from rejectwidgets.deployment.database import is_sqlite
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.storage.models import is_saved, load_study_or_rule

_LOOPBACK = "127.0.0.1"
# The page asks nothing of any other host, where Voilà's own would fetch icons from one.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
_SETTINGS = {
    "allow_remote_access": False,  # refuses a request that names another host
    "local_hostnames": ["localhost"],
    "headers": {"Content-Security-Policy": _POLICY},
    "ws_ping_interval": 0,  # no proxy needs pings, and a busy page that misses one is cut off
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Serve the Workbench, or a deployment's Review and Monitor, as a page: to this machine "
        "alone, and behind a token."
    )
    add = parser.add_argument
    kinds = "a table, a saved study or model, or a deployment"
    add("file", metavar="FILE", type=Path, nargs="?", help=kinds)
    add("--port", type=_port, default=8866, help="or the next free one (default: %(default)s)")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--trust", action="append", default=[], metavar="TYPE", help="a type that FILE may load")


def run(args: argparse.Namespace) -> None:
    if args.file is not None:
        _check(args.file.expanduser(), args.trust)
    with tempfile.TemporaryDirectory(prefix="rejectwidgets-") as private:
        # Voilà serves the files beside its notebook, so that has a folder to itself.
        notebook = Path(private, "rejectwidgets.ipynb")
        nbformat.write(_notebook(args.file, args.trust), notebook)
        server = _Server(
            notebook_path=str(notebook),
            ip=_LOOPBACK,
            port=args.port,
            token=secrets.token_hex(24),
            tornado_settings=_SETTINGS,
            config_file_paths=[],  # they could lift those limits, and may be Python to run
            config=Config(
                VoilaConfiguration={"kernel_spec_manager_class": _ThisPython},
                # Other users of the machine could listen to a kernel's ports, but not its files.
                KernelManager={"transport": "ipc" if os.name == "posix" else "tcp"},
            ),
            log_level=logging.ERROR,
        )
        server.opens_browser = not args.no_browser
        server.initialize([])
        server.start()


def _check(file: Path, trusted: list[str]) -> None:
    """Refuse here what would leave the page blank. It shows a table's faults itself."""
    if not file.exists():
        raise FileNotFoundError(f"There is no file {str(file)!r}. Give the path of one, or none.")
    if is_sqlite(file):
        _ = Deployment(file, trusted=trusted).rule
    elif is_saved(file):
        load_study_or_rule(file, trusted=trusted)


class _Page(TornadoVoilaHandler):
    async def get(self, path: str | None = None) -> None:
        # This sets the cookie that a closing page must show to stop its kernel. Voilà's doesn't.
        _ = self.xsrf_token
        await super().get(path)


class _Server(Voila):
    opens_browser = True

    def init_handlers(self) -> list[tuple]:
        return [
            (route, _Page if handler is TornadoVoilaHandler else handler, *rest)
            for route, handler, *rest in super().init_handlers()
        ]

    def launch_browser(self) -> None:
        """Voilà calls this once it listens. Its own would open the page without the token."""
        address = f"{self.connection_url}?token={self.token}"
        print(f"The Workbench is at {address}\nPress Ctrl+C to stop it.", flush=True)
        if self.opens_browser:
            # Through a private file, as other users can read a browser's command line.
            redirect = Path(self.connection_dir, "open.html")
            redirect.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
            browser = Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True)
            browser.start()


class _ThisPython(KernelSpecManager):
    """Finds no installed kernel, so that the page runs in the command's own environment."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


def _notebook(file: Path | None, trusted: list[str]) -> nbformat.NotebookNode:
    code = (
        "import os\n"
        "from rejectwidgets.widgets.app import page\n"
        f"os.chdir({str(Path.cwd())!r})\n"
        f"page({file and str(file)!r}, trusted={trusted!r})"
    )
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cell = nbformat.v4.new_code_cell(code)
    return nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})


def _port(typed: str) -> int:
    if not (typed.isdigit() and 0 < int(typed) < 2**16):
        raise argparse.ArgumentTypeError(f"{typed!r} is no number from 1 to 65535")
    return int(typed)
