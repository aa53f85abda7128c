"""The container of a saved model: a zip archive of one JSON document and NumPy arrays."""

import json
import zipfile
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np

from rejectwidgets.data.limits import MAX_MODEL_BYTES

FORMAT = 1
_NAME = "rejectwidgets"
_DOCUMENT = "model.json"
_ARRAYS = "arrays/"


def pack(document: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    """Return the file's bytes, which depend on nothing but the arguments."""
    document = {"format": _NAME, "version": FORMAT, **document}
    members = {_DOCUMENT: json.dumps(document, indent=1, allow_nan=False).encode()}
    for name, array in arrays.items():
        member = BytesIO()
        np.save(member, array, allow_pickle=False)
        members[f"{_ARRAYS}{name}.npy"] = member.getvalue()
    _check_size(sum(map(len, members.values())))
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(file: BinaryIO) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Read a file's document and arrays. Nothing in it is ever run."""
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
        names = [
            name for name in archive.namelist() if name.startswith(_ARRAYS) and name != _ARRAYS
        ]
        return document, {name[len(_ARRAYS) : -len(".npy")]: _read(archive, name) for name in names}


def damaged(cause: object) -> ValueError:
    return ValueError(f"The saved model is damaged: {cause}. Copy or save the file again.")


def _read(archive: zipfile.ZipFile, name: str) -> Any:
    try:
        content = archive.read(name)  # whole, so that its checksum is tested
        if name == _DOCUMENT:
            return json.loads(content)
        return np.lib.format.read_array(BytesIO(content), allow_pickle=False)
    except Exception as error:  # zip, zlib, JSON and NumPy each have errors of their own
        raise damaged(f"{name} can't be read ({error})") from None


def _check_format(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != _NAME:
        raise _foreign()
    version = document.get("version")
    if not isinstance(version, int) or version < 1:
        raise damaged(f"its version is {version!r}")
    if version > FORMAT:
        raise ValueError(
            f"The model was saved in format {version} by a newer rejectwidgets; this one reads "
            f"format {FORMAT}. Upgrade rejectwidgets."
        )


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise ValueError(
            f"The model takes {n_bytes / 1024**3:.1f} GB, and the limit is "
            f"{MAX_MODEL_BYTES / 1024**3:g} GB. Train one with fewer columns or prototypes."
        )


def _foreign() -> ValueError:
    return ValueError(
        "The file is not a rejectwidgets model. Give one that rejectwidgets.save wrote, or that "
        "was downloaded from the Workbench; pickle and joblib files are never opened."
    )
