"""The container of a saved file: a zip archive of one JSON document and the members it names.

An array, a table or bytes anywhere in a document is written as a member of its own, with
``{"$member": name}`` in its place.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from rejectwidgets.data.limits import MAX_MODEL_BYTES
from rejectwidgets.storage import format_1

Document = dict[str, Any]

FORMAT = 2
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
    """Read a file of any format as a document of the present one. Nothing in it is run."""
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
        if document["version"] > 1:
            return _with_members(document, archive)
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name: _read(archive, name) for name in names}
    with as_damage():
        return format_1.migrated(document, arrays, file)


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


def damaged(cause: object) -> ValueError:
    return ValueError(f"The saved file is damaged: {cause}. Copy or save it again.")


@contextmanager
def as_damage() -> Iterator[None]:
    """Report whatever goes wrong in reading a document as damage to its file."""
    try:
        yield
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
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
    raise ValueError(f"A {type(value).__name__} can't be saved. Give text or numbers in its place.")


def _with_members(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_with_members(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {_MEMBER}:
        return _read(archive, value[_MEMBER])
    return {key: _with_members(item, archive) for key, item in value.items()}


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
        raise ValueError(
            f"The file was saved in format {version} by a newer rejectwidgets; this one reads "
            f"format {FORMAT}. Upgrade rejectwidgets."
        )


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise ValueError(
            f"The file takes {n_bytes / 1024**3:.1f} GB, and the limit is "
            f"{MAX_MODEL_BYTES / 1024**3:g} GB. Use fewer rows or a smaller model."
        )


def _foreign() -> ValueError:
    return ValueError(
        "The file is not a rejectwidgets model. Give one that rejectwidgets.save wrote, or that "
        "was downloaded from the Workbench, as it came: not unpacked or packed again. Pickle and "
        "joblib files are never opened."
    )
