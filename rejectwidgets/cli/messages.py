"""What the commands say on standard error."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rejectwidgets.cli.reading_options import READING

_ARGUMENT = re.compile(rf"\b({'|'.join([*READING, 'trusted'])})=(True|False|\[.*?\]|'.*?')?")


def tell(message: str) -> None:
    """Print one line, in which the reader's arguments have become the command's options."""

    def as_option(argument: re.Match[str]) -> str:
        name, value = argument[1].replace("_", "-"), argument[2] or ""
        if name == "trusted":
            return " ".join(f"--trust {kind}" for kind in value.strip("[]").split(", ")).strip()
        if value in ("True", "False"):
            return f"--{name}" if value == "True" else f"--no-{name}"
        return f"--{name} {value.strip('[]')}".strip()

    print(
        "rejectwidgets:", " ".join(_ARGUMENT.sub(as_option, message).splitlines()), file=sys.stderr
    )


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """Collect warnings as lines to tell, where Python would print their source."""
    lines: list[str] = []
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: lines.append(f"Warning: {message}")
        yield lines
