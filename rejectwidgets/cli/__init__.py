"""The `rejectwidgets` command."""

from rejectwidgets.cli.command import main

__all__ = ["main"]
