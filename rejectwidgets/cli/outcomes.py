"""`rejectwidgets outcomes`: record what turned out to be true."""

import argparse
from pathlib import Path

from rejectwidgets.cli.deployment_options import add_deployment, open_deployment
from rejectwidgets.cli.messages import tell
from rejectwidgets.cli.reading_options import add_reading_options, reading_options
from rejectwidgets.data.reading.options import Notes
from rejectwidgets.deployment.spreadsheets import read_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Record all the outcomes in TABLE or, where one is at fault, none."
    add_deployment(parser)
    about = "with the cases' ids and a column `outcome`"
    parser.add_argument("table", metavar="TABLE", type=Path, help=about)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    deployment, notes = open_deployment(args), Notes()
    receipt = deployment.record_outcomes(read_sheet(args.table, reading_options(args), notes))
    for note in notes.all:
        tell(note)
    tell(f"Outcomes: {receipt}.")
