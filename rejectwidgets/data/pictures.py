"""Pictures in a table's cells: a path, bytes, or both in a dict, as Hugging Face keeps them."""

import os
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path, PurePath, PureWindowsPath

import numpy as np
import pandas as pd

FOLDER = "picture_folder"  # in a frame's attrs: where its relative paths start
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")  # none of which runs a program
_NAME = re.compile(r".{1,1000}\.(png|jpe?g|gif|webp|bmp|tiff?|avif)", re.IGNORECASE)
_SAMPLE = 50


def content_of(cell: object) -> bytes | None:
    """Return the bytes of a cell that holds a file."""
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    return content if isinstance(content, bytes) else None


def path_of(cell: object) -> str | None:
    """Return the path of a cell that is named like a picture's file."""
    path = cell.get("path") if isinstance(cell, dict) else cell
    if isinstance(path, str | PurePath) and _NAME.fullmatch(name := str(path).strip()):
        return name
    return None


def is_picture(cell: object) -> bool:
    """Tell whether a cell is meant as a picture. It may still be missing or damaged."""
    if (content := content_of(cell)) is None:
        return path_of(cell) is not None
    return b"\0" in content[:100]  # as in every format's header, and in no text


def holds_pictures(cells: pd.Series) -> bool:
    """Tell whether most of a column's cells are pictures."""
    return 2 * sum(map(is_picture, some := _sample(cells))) > len(some)


def described(cell: object) -> object:
    """Put words in the place of a file's content, where only text can stand."""
    if (content := content_of(cell)) is None:
        return cell
    if is_picture(cell):
        return path_of(cell) or f"(a file of {len(content):,} bytes)"
    return content.decode(errors="backslashreplace")


def keep_folder(frame: pd.DataFrame, source: object = None) -> None:
    """Note where relative paths start, so that they are found from any other folder too.

    That is the working folder, or else that of `source`, the table's file.
    """
    names = [
        name
        for _, cells in frame.items()
        for name in map(path_of, _sample(cells))
        if name and not (Path(name).is_absolute() or _share(name))
    ]
    beside = Path(source).parent if isinstance(source, str | os.PathLike) else None
    for folder in filter(None, (frame.attrs.get(FOLDER), Path(), beside)):
        if any(os.path.isfile(Path(folder, _with_slashes(name))) for name in names):
            frame.attrs[FOLDER] = os.path.abspath(folder)
            return


def thumbnail(cell: object, folders: Iterable[Path | str], side: int) -> tuple[str, bytes]:
    """Return a media type, and the picture drawn anew within a square, or raise an OSError.

    Only its pixels are passed on, so a file that is no image can't reach a page.
    """
    from PIL import Image, ImageOps  # slow to load, and most tables hold no pictures

    content = content_of(cell)
    file = _found(path_of(cell) or "", folders) if content is None else BytesIO(content)
    try:
        Image.init()
        with Image.open(file, formats=[kind for kind in _FORMATS if kind in Image.OPEN]) as opened:
            opened.draft(None, (side, side))
            image, kind = ImageOps.exif_transpose(opened), opened.format
        if image.mode.startswith(("I", "F")):  # as in scans; Pillow would clip them to white
            values = np.nan_to_num(np.asarray(image, float))
            spread = 255 * (values - values.min()) / (np.ptp(values) or 1)
            image = Image.fromarray(spread.astype(np.uint8))
        image = image.convert("RGB" if kind == "JPEG" else "RGBA")
        image.thumbnail((side, side))
    except Exception as error:  # a damaged file may raise anything
        raise OSError("it is no image, or is damaged or too large") from error
    kind = "jpeg" if kind == "JPEG" else "png"
    image.save(drawn := BytesIO(), kind, quality=90, compress_level=1)
    return f"image/{kind}", drawn.getvalue()


def _found(name: str, folders: Iterable[Path | str]) -> Path:
    places = [*folders, Path()]
    # Windows would log in to the other computer, unless the user works there already.
    elsewhere = _share(name) not in ("", *(_share(os.path.abspath(place)) for place in places))
    if "://" in name or elsewhere:
        raise OSError("an address is never fetched")
    for folder in places:
        if os.path.isfile(path := Path(folder, os.path.expanduser(_with_slashes(name)))):
            return path
    raise FileNotFoundError("there is no such file")


def _share(name: str) -> str:
    drive = PureWindowsPath(name).drive
    return drive.lower() if drive.startswith("\\") else ""


def _with_slashes(name: str) -> str:
    return name.replace("\\", "/")  # the table may have been made on Windows


def _sample(cells: pd.Series) -> list[object]:
    if cells.dtype.kind not in "OSU":
        return []
    return cells.iloc[:: len(cells) // (20 * _SAMPLE) + 1].dropna().head(_SAMPLE).tolist()
