"""What the figures and the alarms of a deployment can't show, in sentences."""

import sqlite3
from collections.abc import Iterator

from rejectwidgets.deployment.alarms import REFERENCE_AUDITS, bound_in_use
from rejectwidgets.deployment.database import one
from rejectwidgets.deployment.rules import in_use
from rejectwidgets.rule.decision_rule import DecisionRule


def blind_spots(connection: sqlite3.Connection, rule: DecisionRule) -> Iterator[str]:
    number = in_use(connection)["number"]
    n_batches, audited, forced, n_short = connection.execute(
        "SELECT count(*), total(audited), total(forced), total(forced > 0) FROM batches "
        "WHERE rule = ?",
        (number,),
    ).fetchone()
    unanswered = audited - one(
        connection,
        "SELECT total(audit) FROM outcomes WHERE rejected = 0 AND batch IN "
        "(SELECT number FROM batches WHERE rule = ?)",
        number,
    )
    if n_batches and not audited:
        yield (
            "No accepted case has been audited, so the real cost and risk are unknown and the risk "
            "alarm can't fire. Decide with an audit share, such as 0.02."
        )
    elif unanswered:
        yield (
            f"Audits with no answer: {unanswered:,.0f} of {audited:,.0f}. The estimates and the "
            "risk alarm go by the others; the intervals allow for these being right or wrong."
        )
    if bound_in_use(connection) is None:
        yield (
            "The rule states no bound on its risk. The risk alarm takes one from its accepted "
            f"tuning rows and first audits, once they number {REFERENCE_AUDITS}. To set one now, "
            "adopt the rule with max_risk."
        )
    if forced:
        yield (
            f"In {n_short:,.0f} of this rule's {n_batches:,} batches the capacity was short, and "
            f"{forced:,.0f} doubtful cases were accepted. No guarantee covers those batches."
        )
    asked = rule.threshold.constraint
    if asked is not None and asked.max_miss_rate is not None:
        yield "No alarm watches the guarantee on the miss rate."
    if rule.classifier is not None and not any(column.profile for column in rule.schema):
        yield "The rule holds no profile of its train rows, so its columns are not watched."
