"""`rejectwidgets status`: print a deployment's latest figures, and fail on an alarm."""

import argparse

from rejectwidgets.cli.deployment_options import add_deployment, open_deployment
from rejectwidgets.cli.messages import as_option
from rejectwidgets.notices import message_of

ALARM_STATUS = 3  # 1 is an error, and 2 a wrong use of the command
_LATEST = 7
_COLUMNS = [
    "cases", "rejected", "forced", "audited", "waiting", "outcomes", "expected_cost", "cost",
    "risk", "risk_low", "risk_high",
]  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = f"Print the latest figures. Exit with {ALARM_STATUS} on an active alarm."
    add_deployment(parser)


def run(args: argparse.Namespace) -> int:
    deployment = open_deployment(args)
    summary, alarms = deployment.summary(), deployment.alarms()
    print(
        f"Rule {deployment.rule.id}. Batches: {len(summary):,}; cases: "
        f"{summary['cases'].sum():,}; waiting: {summary['waiting'].sum():,}."
    )
    if len(summary):
        latest = summary[_COLUMNS].tail(_LATEST).reset_index()
        print(latest.to_string(index=False, na_rep="-", float_format="{:.4g}".format))
    for warning in deployment.warnings:
        print(f"Warning: {message_of(warning, as_option)}")
    active = alarms[alarms["active"]]
    for alarm in active.itertuples():
        where = "" if alarm.batch is None else f" in batch {alarm.batch}"
        print(f"ALARM{where}: {alarm.message}")
    print(f"Alarms: {len(active):,} active, {len(alarms) - len(active):,} earlier.")
    return ALARM_STATUS if len(active) else 0
