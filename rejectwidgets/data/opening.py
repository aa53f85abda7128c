"""A path or an open file, to read from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

Source = str | os.PathLike[str] | BinaryIO


@contextmanager
def opened(source: Source) -> Iterator[BinaryIO]:
    """Open a path, or pass on a binary file, which stays open."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.is_file():
            raise FileNotFoundError(
                f"There is no file {str(source)!r}. Give the path of one, in full or from "
                f"{Path.cwd()}."
            )
        with path.open("rb") as file:
            yield file
    elif hasattr(source, "seek") and isinstance(source.read(0), bytes):
        yield source
    else:
        raise TypeError(f"Give a path or a file opened with 'rb', not a {type(source).__name__}.")
