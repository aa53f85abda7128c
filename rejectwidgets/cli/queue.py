"""`rejectwidgets queue`: write a deployment's waiting cases as a spreadsheet."""

import argparse
from pathlib import Path

from rejectwidgets.cli.deployment_options import add_deployment, open_deployment
from rejectwidgets.cli.messages import caught_warnings, tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write the waiting cases, with a column `answer` for people to fill in."
    add_deployment(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", type=Path, required=True, help="a new .xlsx or .csv file")
    add("--limit", type=int, metavar="N", help="only the N most valuable cases")
    add("--blind", action="store_true", help="leave out what the model says")


def run(args: argparse.Namespace) -> None:
    with caught_warnings() as caught:
        count = open_deployment(args).write_queue(args.output, limit=args.limit, blind=args.blind)
    for note in (*caught, f"Wrote {args.output}: {count:,} cases."):
        tell(note)
