"""Files to and from the user's computer, of any size."""

import hashlib
from pathlib import Path
from typing import Any, TypedDict

import traitlets

from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.limits import MAX_FILE_BYTES
from rejectwidgets.widgets.parts.scripted import Scripted

UPLOADS = "rejectwidgets-uploads"
_HERE = Path(__file__).parent


class SentFile(TypedDict):
    name: str
    content: bytes


def keep_upload(name: str, content: bytes) -> str | None:
    """Write an upload where code can read it, and return the path; None in a read-only folder.

    A hash is in the path, so that it never names another file that was sent under the same name.
    """
    path = Path(UPLOADS, hashlib.sha256(content).hexdigest()[:12], Path(name).name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    except OSError:
        return None
    return path.as_posix()


class Upload(Scripted):
    """A button that sends a file. `value` is then a tuple of one `SentFile`.

    The file goes in chunks, because a Jupyter server closes its socket on a message of 10 MiB.
    Set `value` to ``()`` once it is used, so that the same file can be sent again.
    """

    _esm = (_HERE / "upload.js").read_text("utf-8")
    description = traitlets.Unicode().tag(sync=True)
    max_bytes = traitlets.Int(MAX_FILE_BYTES).tag(sync=True)
    value = traitlets.Tuple()

    def __init__(self, words: str, tooltip: str) -> None:
        super().__init__(description=words, tooltip=tooltip)
        self._received = bytearray()
        self.on_msg(self._receive)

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

    _esm = (_HERE / "download.js").read_text("utf-8")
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
