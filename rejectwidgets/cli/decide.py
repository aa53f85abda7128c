"""`rejectwidgets decide`: score a table with a saved model."""

import argparse
import signal
from pathlib import Path

from rejectwidgets.cli.messages import tell
from rejectwidgets.cli.reading_options import add_reading_options, reading_options
from rejectwidgets.cli.scoring import score_file
from rejectwidgets.data.writing import DECISION_PREFIX


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write every row and column of TABLE, followed by the model's decisions."
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a saved model")
    add("table", metavar="TABLE", type=Path, help="CSV, TSV, spaced text, xlsx or Parquet")
    kinds = "a .csv, .tsv, .txt, .xlsx or .parquet file to write"
    add("-o", "--output", metavar="OUT", type=Path, required=True, help=kinds)
    add("--prefix", default=DECISION_PREFIX, help="of the new columns (default: %(default)s)")
    add("--verbatim", action="store_true", help="put no ' before text that looks like a formula")
    add_reading_options(parser)


def run(given: argparse.Namespace) -> None:
    options = reading_options(given)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the draft is removed
    try:
        notes = score_file(
            given.model, given.table, given.output, options, given.prefix, given.verbatim
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    for note in notes:
        tell(note)
