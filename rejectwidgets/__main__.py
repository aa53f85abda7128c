"""Lets `python -m rejectwidgets` stand for the command."""

from rejectwidgets.cli import main

raise SystemExit(main())
