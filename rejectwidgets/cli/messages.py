"""What the commands say on standard error."""

import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rejectwidgets.data.reading.options import Either
from rejectwidgets.notices import Notice, message_of


def as_option(argument: str, value: object) -> str:
    """Spell an argument for the command."""
    if argument == "code":
        return ""
    name = "trust" if argument == "trusted" else argument.replace("_", "-")
    if isinstance(value, Either):
        return " or ".join(as_option(argument, one) for one in value)
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    words = [shlex.quote(str(v)) for v in (value if isinstance(value, list | tuple) else [value])]
    if argument == "trusted":
        return " ".join(f"--{name} {word}" for word in words)
    return " ".join([f"--{name}", *words])


def tell(message: str | Notice | BaseException) -> None:
    """Print one line, which names the command's options."""
    print("rejectwidgets:", *message_of(message, as_option).splitlines(), file=sys.stderr)


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """Collect warnings as lines to tell, where Python would print their source."""
    lines: list[str] = []

    def keep(warning: Warning, *_: object, **__: object) -> None:
        lines.append(f"Warning: {message_of(warning, as_option)}")

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = keep  # type: ignore[assignment]
        yield lines
