"""What the figures and the alarms of a deployment can't show, in sentences."""

import json
import sqlite3
from collections.abc import Iterator

from rejectwidgets.data.names import loosely
from rejectwidgets.deployment.guarantees import REFERENCE_AUDITS, bound_in_use
from rejectwidgets.deployment.rules import in_use
from rejectwidgets.deployment.summary import totals
from rejectwidgets.notices import Notice
from rejectwidgets.rule.decision_rule import DecisionRule


def blind_spots(connection: sqlite3.Connection, rule: DecisionRule) -> Iterator[str]:
    batches = totals(connection)
    batches = batches[batches["rule"] == in_use(connection)["number"]]
    n_batches, n_short = len(batches), (batches["forced"] > 0).sum()
    audited, forced, known = (batches[name].sum() for name in ("audited", "forced", "accepted"))
    accepted = batches["cases"].sum() - batches["rejected"].sum()
    if n_batches and not audited and not known:
        yield (
            "No accepted case has been audited or has an outcome, so the real cost and risk are "
            "unknown and the risk alarm can't fire. Decide with an audit share, such as 2%, or "
            "record outcomes."
        )
    elif not audited and known < accepted:
        yield (
            f"Accepted cases with no outcome or answer: {accepted - known:,.0f} of {accepted:,}, "
            "and none was audited. The intervals allow for these being right or wrong, and the "
            "alarms take them as right."
        )
    elif unanswered := audited - batches["audits"].sum():
        yield (
            f"Audits with no answer: {unanswered:,.0f} of {audited:,.0f}. The estimates and the "
            "risk alarm go by the others; the intervals allow for these being right or wrong."
        )
    if bound_in_use(connection) is None:
        cause = (
            "The rule states no bound on its risk. The risk alarm takes one from its accepted "
            f"tuning rows and first audits, once they number {REFERENCE_AUDITS}."
        )
        remedy = "To set one now, adopt the rule with {max_risk}."
        yield str(Notice("no bound", cause, remedy, {"max_risk": None}))
    if forced:
        yield (
            f"In {n_short:,.0f} of this rule's {n_batches:,} batches the capacity was short, and "
            f"{forced:,.0f} doubtful cases were accepted. No guarantee covers those batches."
        )
    if rule.group is not None and any(
        loosely(rule.group) not in map(loosely, [id_name, *json.loads(names)])
        for id_name, names in zip(batches["id_name"], batches["column_names"], strict=True)
    ):
        yield (
            f"Some batches lack the column {rule.group!r} of the rule's groups, so the alarms take "
            "their cases as independent, and may fire falsely. Send that column too."
        )
    if rule.classifier is not None and not any(column.profile for column in rule.schema):
        yield "The rule holds no profile of its train rows, so its columns are not watched."
