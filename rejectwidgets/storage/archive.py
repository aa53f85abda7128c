"""The container of a saved file: a zip archive of one JSON document and the members it names.

An array, a table or bytes anywhere in a document is written as a member of its own, with
``{"$member": name}`` in its place.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from rejectwidgets.data.limits import MAX_MODEL_BYTES
from rejectwidgets.notices import FileError, InputError, Notice

Document = dict[str, Any]

FORMAT = 3
ID_LENGTH = 12
_NAME = "rejectwidgets"
_DOCUMENT = "model.json"
_MEMBER = "$member"


def pack(document: Document) -> bytes:
    """Return the file's bytes, which depend on nothing but the document."""
    members: dict[str, bytes] = {}

    def as_member(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        ending, content = _written(value)
        name = f"members/{len(members)}{ending}"
        members[name] = content
        return {_MEMBER: name}

    document = {"format": _NAME, "version": FORMAT, **document}
    text = json.dumps(document, indent=1, allow_nan=False, default=as_member)
    members = {_DOCUMENT: text.encode(), **members}
    _check_size(sum(map(len, members.values())))
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def unpack(file: BinaryIO) -> Document:
    """Read a file's document, in the format that it was saved in. Nothing in it is run."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        file.seek(0)
        raise (damaged("it is cut short") if file.read(2) == b"PK" else _foreign()) from None
    with archive:
        if _DOCUMENT not in archive.namelist():
            raise _foreign()
        _check_size(sum(member.file_size for member in archive.infolist()))
        document = _read(archive, _DOCUMENT)
        _check_format(document)
        return _with_members(document, archive, set())


def read_arrays(file: BinaryIO) -> dict[str, np.ndarray]:
    """Read every array of a file that `unpack` has accepted, by its member's name."""
    with zipfile.ZipFile(file) as archive:
        names = {name for name in archive.namelist() if name.endswith(".npy")}
        return {PurePosixPath(name).stem: _read(archive, name) for name in names}


def is_ours(file: BinaryIO) -> bool:
    """Tell a saved file from a table, such as a workbook, which is a zip archive too."""
    try:
        with zipfile.ZipFile(file) as archive:
            return _DOCUMENT in archive.namelist()
    except zipfile.BadZipFile:
        file.seek(0)
        return file.read(40)[30:] == _DOCUMENT.encode()  # one that is cut short still names it
    finally:
        file.seek(0)


def damaged(cause: str) -> FileError:
    remedy = "Copy or save it again."
    return FileError(Notice("damaged", f"The saved file is damaged: {cause}.", remedy))


@contextmanager
def as_damage() -> Iterator[None]:
    """Report whatever goes wrong in reading a document as damage to its file."""
    try:
        yield
    except FileError:
        raise
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise damaged(str(error).rstrip(".")) from None


def _written(value: Any) -> tuple[str, bytes]:
    content = BytesIO()
    if isinstance(value, np.ndarray):
        np.save(content, value, allow_pickle=False)
        return ".npy", content.getvalue()
    if isinstance(value, pa.Table):
        with pa.ipc.new_file(content, value.schema) as writer:
            writer.write(value.combine_chunks())
        return ".arrow", content.getvalue()
    if isinstance(value, bytes):
        return ".skops", value
    cause = f"A {type(value).__name__} can't be saved."
    raise InputError(Notice("not storable", cause, "Give text or numbers in its place."))


def _with_members(value: Any, archive: zipfile.ZipFile, used: set[str]) -> Any:
    if isinstance(value, list):
        return [_with_members(item, archive, used) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() != {_MEMBER}:
        return {key: _with_members(item, archive, used) for key, item in value.items()}
    if (name := str(value[_MEMBER])) in used:  # the limit on size counts each member once
        raise damaged(f"it names {name} more than once")
    used.add(name)
    return _read(archive, name)


def _read(archive: zipfile.ZipFile, name: str) -> Any:
    try:
        content = archive.read(name)  # whole, so that its checksum is tested
        if name == _DOCUMENT:
            return json.loads(content)
        if name.endswith(".npy"):
            return np.lib.format.read_array(BytesIO(content), allow_pickle=False)
        if name.endswith(".arrow"):
            table = pa.ipc.open_file(content).read_all()
            table.validate(full=True)
            return table
        return content
    except Exception as error:  # zip, zlib, JSON, NumPy and Arrow each have errors of their own
        raise damaged(f"{name} can't be read ({error})") from None


def _check_format(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != _NAME:
        raise _foreign()
    version = document.get("version")
    if not isinstance(version, int) or version < 1:
        raise damaged(f"its version is {version!r}")
    if version > FORMAT:
        cause = f"The file was saved in format {version}, and this rejectwidgets reads {FORMAT}."
        raise FileError(Notice("newer format", cause, "Upgrade rejectwidgets."))


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        size, limit = n_bytes / 1024**3, MAX_MODEL_BYTES / 1024**3
        cause = f"The file takes {size:.1f} GB, and the limit is {limit:g} GB."
        raise FileError(Notice("too large", cause, "Use fewer rows or a smaller model."))


def _foreign() -> FileError:
    remedy = (
        "Give one that rejectwidgets saved, or that was downloaded from the Workbench, as it "
        "came: not unpacked or packed again. Pickle and joblib files are never opened."
    )
    return FileError(Notice("foreign", "The file is not a rejectwidgets model.", remedy))
