"""Files to and from the user's computer, of any size."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import traitlets

from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.limits import MAX_FILE_BYTES
from rejectwidgets.widgets.parts.panel import Panel
from rejectwidgets.widgets.parts.scripted import Scripted, asset

UPLOADS = Path("rejectwidgets-uploads")


def keep_upload(name: str, content: bytes, folder: Path) -> str | None:
    """Write an upload where code can read it, and return the path; None in a read-only folder.

    A hash is in the path, so that it never names another file that was sent under the same name.
    """
    path = Path(folder, hashlib.sha256(content).hexdigest()[:12], Path(name).name)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        path.with_name(".gitignore").write_text("*\n")  # notebooks are often in a repository
        with replacing(path) as file:
            file.write(content)
    except OSError:
        return None
    return path.as_posix()


class Upload(Scripted):
    """A button that sends a file.

    The file goes in chunks, because a Jupyter server closes its socket on a message of 10 MiB.
    """

    _esm = asset("upload.js")
    description = traitlets.Unicode().tag(sync=True)
    max_bytes = traitlets.Int(MAX_FILE_BYTES).tag(sync=True)
    value = traitlets.Tuple()

    def __init__(self, words: str, tooltip: str) -> None:
        super().__init__(description=words, tooltip=tooltip)
        self._received = bytearray()
        self.on_msg(self._receive)

    def connect(self, panel: Panel, take: Callable[[str, bytes], None]) -> None:
        """Call `take` with the name and the content of each file."""

        def hand_over(files: tuple[dict[str, Any], ...]) -> None:
            for file in files:
                self.value = ()  # so that the same file can be sent again
                take(file["name"], bytes(file["content"]))

        panel.on(self, hand_over)

    def _receive(self, _: object, chunk: dict[str, Any], buffers: list[memoryview]) -> None:
        if chunk["offset"] == 0:
            self._received = bytearray()
        in_order = chunk["offset"] == len(self._received)
        if in_order:
            self._received += b"".join(buffers)
        self.send({"received": in_order})
        if in_order and len(self._received) == chunk["size"]:
            content, self._received = bytes(self._received), bytearray()
            self.value = ({"name": chunk["name"], "content": content},)


class Download(Scripted):
    """A link to a file, whose content stays in the kernel until the link is clicked."""

    _esm = asset("download.js")
    name = traitlets.Unicode().tag(sync=True)
    size = traitlets.Int().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.content = b""
        self.on_msg(lambda _, asked, __: self.send({**asked, "name": self.name}, [self.content]))

    def offer(self, name: str, content: bytes) -> None:
        self.content = content
        with self.hold_sync():
            self.name, self.size = name, len(content)

    def withdraw(self) -> None:
        self.offer("", b"")
