"""`rejectwidgets decide` on a table as one batch: within a capacity, or for a deployment."""

import argparse
import warnings

import pandas as pd

from rejectwidgets.cli.messages import caught_warnings, tell
from rejectwidgets.cli.scoring import check_strictly
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.deployment.batches import read_name
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.deployment.intake import batch_of_cells
from rejectwidgets.notices import DataWarning
from rejectwidgets.rule.decision_rule import DecisionRule

_FOR_A_DEPLOYMENT = ("batch", "id", "audit", "seed")


def add_batch_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--capacity", type=int, metavar="N", help="the most cases for people to see"
    )
    add = parser.add_argument_group("where MODEL is a deployment").add_argument
    add("--batch", metavar="NAME", help="such as the day (default: TABLE's name)")
    add("--id", metavar="COLUMN", help="names the cases (default: a hash of TABLE, and their row)")
    add("--audit", type=float, metavar="SHARE", help="of the accepted cases, for people to see too")
    add("--seed", type=int, metavar="N", help="of the audits (default: 0)")


def check_batch_options(args: argparse.Namespace, deployment: Deployment | None) -> None:
    named = [name for name in _FOR_A_DEPLOYMENT if getattr(args, name) is not None]
    if deployment is None and named:
        raise ValueError(
            f"--{named[0]} is for a deployment, and MODEL is a saved model. Start one with "
            "`rejectwidgets deploy`, and give its file as MODEL."
        )
    if deployment is None and args.output is None:
        raise ValueError("Say where to write the decisions, as in -o decided.csv.")


def decide_batch(
    args: argparse.Namespace,
    rule: DecisionRule,
    deployment: Deployment | None,
    cells: Chunk,
    rows: pd.DataFrame,
) -> pd.DataFrame:
    """Decide TABLE whole, and record it where there is a deployment: a `WholeBatch`."""
    name = read_name(args.batch or args.table.stem)
    check_strictly(rule.schema.departures(rule.schema.count(rows), len(rows)), args.strict)
    with caught_warnings() as caught:
        warnings.simplefilter("ignore", DataWarning)  # the scorer tells of the columns
        if deployment is None:
            decided = rule.decide(rows, capacity=args.capacity)
        else:
            batch = batch_of_cells(rule, cells, rows, args.id, args.table)
            options = {"audit": args.audit or 0, "random_state": args.seed or 0}
            decided = deployment.decide(batch, name, capacity=args.capacity, **options)
    if deployment is not None:
        _tell_of_record(decided, name)
        if decided.attrs["rule"] != rule.id and (args.reasons or args.with_rule):
            raise ValueError("An earlier rule decided it. Leave out --reasons and --with-rule.")
        if args.id is None:
            decided = decided.assign(case=decided.index)
    for line in caught:
        if line not in (f"Warning: {notice}" for notice in rule.notices):  # as it does of these
            tell(line)
    return decided


def _tell_of_record(decided: pd.DataFrame, name: object) -> None:
    verb = "was already recorded" if decided.attrs["repeat"] else "is recorded"
    tell(
        f"Batch {name} {verb}: {len(decided):,} cases, {decided['rejected'].sum():,} rejected and "
        f"{decided['audit'].sum():,} audited."
    )
