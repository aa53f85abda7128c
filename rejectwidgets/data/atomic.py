"""Write a file or a folder whole or not at all."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PATIENCE_SECONDS = 2.0  # with a file that another program has open


@contextmanager
def replacing(destination: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `destination` once the block ends without an error."""
    path = Path(destination).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise OSError(f"{str(destination)!r} is not an ordinary file. Give a file's name.")
    draft = _draft_of(path)
    try:
        with draft.open("xb") as file:
            if path.exists():
                _copy_access(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise type(error)(
            f"{str(destination)!r} could not be written, and is as it was: {error.strerror}."
        ) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden folder that becomes `destination` once the block ends without an error."""
    path = Path(destination).expanduser().resolve()
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise FileExistsError(f"{str(destination)!r} is there already. Name a new folder.")
    draft = _draft_of(path)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            path.rmdir()
        move(draft, path)
    finally:
        if draft.exists():  # renamed first, so that a worker that is still running can't add to it
            shutil.rmtree(draft.rename(_draft_of(path)), ignore_errors=True)


def move(old: Path, new: Path) -> None:
    """Rename, replacing a file. Windows refuses while one is open, as in a virus scanner."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            old.replace(new)
        except PermissionError as error:
            if time.monotonic() > deadline:
                error.strerror = f"{error.strerror}. If another program has it open, close it there"
                raise
            time.sleep(0.05)
        else:
            return


def _draft_of(path: Path) -> Path:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r}. Make it first.")
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")


def _copy_access(old: Path, new: Path) -> None:
    """Keep the group and the owner, each where the system allows it, and the permissions."""
    if hasattr(os, "chown"):
        status = old.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    shutil.copymode(old, new)
