"""Serve the widget that some code makes, through Voilà, with a kernel for each visit."""

import logging
import os
import secrets
import tempfile
import webbrowser
from pathlib import Path
from threading import Thread

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import APIHandler
from tornado.web import RequestHandler, authenticated
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

CULL_SECONDS = 120  # for the idle kernel of a page that went without saying so
_LOOPBACK = "127.0.0.1"
# A socket's path has at most 103 bytes on macOS, and Voilà and Jupyter add up to 66.
_LONGEST_SOCKET_FOLDER = 37
# The page asks nothing of any other host, where Voilà's own would fetch icons from one.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
_SETTINGS = {
    "allow_remote_access": False,  # refuses a request that names another host
    "local_hostnames": ["localhost"],
    "headers": {"Content-Security-Policy": _POLICY},
    "ws_ping_interval": 0,  # no proxy needs pings, and a busy page that misses one is cut off
}
_LOCKED = """<!doctype html><html lang="en"><title>rejectwidgets</title>
<body style="font: 16px/1.5 sans-serif; max-width: 36em; margin: 4em auto">
<h1>This address is out of date</h1>
<p>Your work is safe. Look in the window in which the app was started: it shows an address that
begins with http://127.0.0.1. Copy the whole of it into the browser."""


def serve(code: str, port: int, secret: bytes, *, opens_browser: bool) -> None:
    """Serve until Ctrl+C. A browser that has shown the token once is known again by `secret`."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(code)]
    with tempfile.TemporaryDirectory(prefix="rejectwidgets-") as private:
        # Voilà serves the files beside its notebook, so that has a folder to itself.
        notebook = Path(private, "rejectwidgets.ipynb")
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), notebook
        )
        server = _Server(
            notebook_path=str(notebook),
            ip=_LOOPBACK,
            port=port,
            token=secrets.token_hex(24),
            cookie_secret=secret,
            connection_dir_root=_socket_folder(),
            tornado_settings=_SETTINGS,
            config_file_paths=[],  # they could lift those limits, and may be Python to run
            config=Config(
                VoilaConfiguration={"kernel_spec_manager_class": _ThisPython},
                KernelManager={
                    # Other users of the machine could listen to a kernel's ports, not its files.
                    "transport": "ipc" if os.name == "posix" else "tcp",
                    "autorestart": False,  # a new kernel has no widgets: the page loads anew
                    "shutdown_wait_time": 240.0,  # it may be saving a large table
                },
                MappingKernelManager={
                    "cull_idle_timeout": CULL_SECONDS,
                    "cull_interval": CULL_SECONDS // 4,
                },
            ),
            log_level=logging.ERROR,
        )
        server.opens_browser = opens_browser
        server.initialize([])
        server.start()


def _socket_folder() -> str:
    """Voilà makes a private folder in this one."""
    usual = tempfile.gettempdir()
    is_short = len(os.fsencode(usual)) <= _LONGEST_SOCKET_FOLDER
    return usual if is_short or os.name != "posix" else "/tmp"


class _Page(TornadoVoilaHandler):
    async def get(self, path: str | None = None) -> None:
        # This sets the cookie that a closing page must show to stop its kernel. Voilà's doesn't.
        _ = self.xsrf_token
        await super().get(path)


class _Alive(APIHandler):
    """Tells a page whether its kernel still runs and hears it."""

    @authenticated
    async def get(self, kernel: str) -> None:
        kernels = self.kernel_manager
        heard = kernel in kernels and kernels.kernel_model(kernel)["connections"] > 0
        self.finish({"alive": heard and await ensure_async(kernels.get_kernel(kernel).is_alive())})


class _Locked(RequestHandler):
    """In place of Jupyter's form, which asks for a password that nobody has."""

    def get(self) -> None:
        self.finish(_LOCKED)


class _Server(Voila):
    opens_browser = True

    def init_handlers(self) -> list[tuple]:
        usual = [
            (route, _Page if handler is TornadoVoilaHandler else handler, *rest)
            for route, handler, *rest in super().init_handlers()
        ]
        return [(r"/alive/([\w-]+)", _Alive), ("/login", _Locked), *usual]

    def launch_browser(self) -> None:
        """Voilà calls this once it listens. Its own would open the page without the token."""
        address = f"{self.connection_url}?token={self.token}"
        print(f"The app is at {address}\nLeave this window open. Ctrl+C stops it.", flush=True)
        if self.opens_browser:
            # Through a private file, as other users can read a browser's command line.
            redirect = Path(self.connection_dir, "open.html")
            redirect.write_text(f'<meta http-equiv="refresh" content="0;url={address}">', "utf-8")
            browser = Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True)
            browser.start()


class _ThisPython(KernelSpecManager):
    """Finds no installed kernel, so that the page runs in the command's own environment."""

    def _kernel_dirs_default(self) -> list[str]:
        return []
