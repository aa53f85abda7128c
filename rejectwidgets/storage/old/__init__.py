"""Files of earlier formats. What they lack is filled in here, and nowhere else."""

from typing import BinaryIO

from rejectwidgets.storage.archive import Document, as_damage
from rejectwidgets.storage.old import format_1, format_2


def upgraded(document: Document, file: BinaryIO) -> Document:
    """Turn a file's document into one of the present format, a format at a time."""
    version = document["version"]
    with as_damage():
        if version < 2:
            document = format_1.as_format_2(document, file)
        if version < 3:
            document = format_2.as_format_3(document)
    return document
