"""`rejectwidgets decide`: score a table with a saved model."""

import argparse
import signal
from functools import partial
from pathlib import Path

from rejectwidgets.cli.batch import add_batch_options, check_batch_options, decide_batch
from rejectwidgets.cli.messages import tell
from rejectwidgets.cli.reading_options import add_reading_options, reading_options
from rejectwidgets.cli.scoring import score_file, score_folder
from rejectwidgets.core.labels import listed
from rejectwidgets.data.writing import DECISION_PREFIX
from rejectwidgets.deployment.database import is_sqlite
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.rule.explanation import why_unexplained
from rejectwidgets.rule.scoring import KINDS, Scorer, reason_columns, rule_columns
from rejectwidgets.storage import load_rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write every row and column of TABLE, followed by the model's decisions."
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a saved model, or a deployment to record it in")
    tables = "CSV, TSV, spaced text, xlsx, Parquet, or a folder of Parquet files"
    add("table", metavar="TABLE", type=Path, help=tables)
    kinds = "a .csv, .tsv, .txt, .xlsx or .parquet file to write; for a folder, also a new folder"
    add("-o", "--output", metavar="OUT", type=Path, help=kinds)
    add("--prefix", default=DECISION_PREFIX, help="of the new columns (default: %(default)s)")
    add("--reasons", action="store_true", help="add each row's top three reasons (far slower)")
    add("--with-rule", action="store_true", help="add the rule's id and θ to each row")
    add("--strict", action="store_true", help="fail if a column is unlike the train rows")
    add("--verbatim", action="store_true", help="put no ' before text that looks like a formula")
    add("--trust", action="append", default=[], metavar="TYPE", help="let MODEL hold this type")
    add("--scheduler", metavar="ADDRESS", help="score a folder on this Dask scheduler's workers")
    add_batch_options(parser)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    model, table = args.model.expanduser(), args.table.expanduser()
    deployment = Deployment(model, trusted=args.trust) if is_sqlite(model) else None
    check_batch_options(args, deployment)
    options, out, to_folder = reading_options(args), args.output, False
    if out is not None:
        out = out.expanduser()
        to_folder = _writes_a_folder(table, out, args.scheduler)
        _refuse_to_replace(out, model, table)
    rule = load_rule(model, trusted=args.trust) if deployment is None else deployment.rule
    whole = None
    if deployment is not None or args.capacity is not None:
        if to_folder or args.scheduler:
            raise ValueError("A batch is decided whole, here. Give -o a file, and no --scheduler.")
        whole = partial(decide_batch, args, rule, deployment)
    if args.reasons and (cause := why_unexplained(rule.predictor)):
        tell(f"Warning: the reasons will name no columns. {cause}")
    extras = [(reason_columns, args.reasons), (rule_columns, args.with_rule)]
    scorer = Scorer(rule, args.prefix, [extra for extra, wanted in extras if wanted], whole)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the draft is removed
    try:
        if to_folder:
            notes = score_folder(
                scorer, table, out, options, scheduler=args.scheduler, strict=args.strict
            )
        else:
            notes = score_file(
                scorer, table, out, options, verbatim=args.verbatim, strict=args.strict
            )
    finally:
        signal.signal(signal.SIGTERM, before)
    for note in dict.fromkeys(notes):
        tell(note)


def _writes_a_folder(table: Path, out: Path, scheduler: str | None) -> bool:
    kind = out.suffix.lower()
    if scheduler and not (table.is_dir() and (kind == ".parquet" or kind not in KINDS)):
        raise ValueError(
            "With --scheduler, TABLE is a folder of Parquet files, and OUT a new folder for them."
        )
    if kind not in KINDS and (kind[1:].isalpha() or not table.is_dir()):  # week.52 is a folder
        raise ValueError(f"The output is {out.name!r}. End its name in one of {listed(KINDS)}.")
    return bool(scheduler) or kind not in KINDS


def _refuse_to_replace(out: Path, model: Path, table: Path) -> None:
    if out.exists() and any(path.exists() and out.samefile(path) for path in (model, table)):
        raise ValueError(f"The output would replace {out.name!r}. Give -o another name.")
    if out.resolve().is_relative_to(table.resolve()):
        raise ValueError(f"The output would become part of {table.name!r}. Give -o another folder.")
