"""`rejectwidgets decide` on a table as one batch: within a capacity, or for a deployment."""

import argparse

import pandas as pd

from rejectwidgets.cli.messages import caught_warnings, tell
from rejectwidgets.cli.reading_options import reading_options
from rejectwidgets.data.reading.options import Notes
from rejectwidgets.deployment.batches import read_name
from rejectwidgets.deployment.deployment import Deployment
from rejectwidgets.deployment.intake import batch_of_file
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.estimators.rule_rows import schema_of
from rejectwidgets.notices import Notice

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


def check_batch_options(given: argparse.Namespace, deployment: Deployment | None) -> None:
    named = [name for name in _FOR_A_DEPLOYMENT if getattr(given, name) is not None]
    if deployment is None and named:
        raise ValueError(
            f"--{named[0]} is for a deployment, and MODEL is a saved model. Start one with "
            "`rejectwidgets deploy`, and give its file as MODEL."
        )
    if deployment is None and given.output is None:
        raise ValueError("Say where to write the decisions, as in -o decided.csv.")


def decide_batch(
    given: argparse.Namespace, rule: DecisionRule, deployment: Deployment | None
) -> tuple[pd.DataFrame, list[str | Notice]]:
    """Decide TABLE whole, and record it where there is a deployment. Return notes too."""
    name, notes = read_name(given.batch or given.table.stem), Notes()
    rows = batch_of_file(rule, given.table, given.id, reading_options(given), notes)
    schema = schema_of(rule)
    unlike = [d.message for d in schema.departures(schema.count(schema.read(rows)), len(rows))]
    if given.strict and unlike:
        raise ValueError(f"{' '.join(unlike)} Nothing was written, because of --strict.")
    with caught_warnings() as caught:
        if deployment is None:
            decided = rule.decide(rows, capacity=given.capacity)
        else:
            options = {"audit": given.audit or 0, "random_state": given.seed or 0}
            decided = deployment.decide(rows, name, capacity=given.capacity, **options)
    if deployment is not None:
        _tell_of_record(decided, name)
        if decided.attrs["rule"] != rule.id and (given.reasons or given.with_rule):
            raise ValueError("An earlier rule decided it. Leave out --reasons and --with-rule.")
        if given.id is None:
            decided = decided.assign(case=decided.index)
    return decided, [*notes.all, *caught]


def _tell_of_record(decided: pd.DataFrame, name: object) -> None:
    verb = "was already recorded" if decided.attrs["repeat"] else "is recorded"
    tell(
        f"Batch {name} {verb}: {len(decided):,} cases, {decided['rejected'].sum():,} rejected and "
        f"{decided['audit'].sum():,} audited."
    )
