"""`rejectwidgets record`: record the answers in a filled-in queue."""

import argparse
from pathlib import Path

from rejectwidgets.cli.deployment_options import add_deployment, open_deployment
from rejectwidgets.cli.messages import caught_warnings, tell
from rejectwidgets.cli.reading_options import add_reading_options, reading_options
from rejectwidgets.data.reading.options import Notes
from rejectwidgets.deployment.spreadsheets import read_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Record all the answers in TABLE or, where one is at fault, none."
    add_deployment(parser)
    add = parser.add_argument
    add("table", metavar="TABLE", type=Path, help="with the cases' ids and a column `answer`")
    add("--reviewer", metavar="NAME", help="kept beside each answer")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    deployment, notes = open_deployment(args), Notes()
    sheet = read_sheet(args.table, reading_options(args), notes)
    with caught_warnings() as caught:
        receipt = deployment.record(sheet, reviewer=args.reviewer)
    for note in notes.all:
        tell(note)
    for line in (*caught, f"Answers: {receipt}."):
        tell(line)
