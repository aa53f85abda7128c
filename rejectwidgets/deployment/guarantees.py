"""The bounds that a rule is held to, and the tests of its risk and its miss rate.

Each is tested twice. The audits are a random sample. All that is known, with outcomes and
complaints, is none: so there, every case of unknown truth is taken in the rule's favour.
"""

import json
import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rejectwidgets.core.alarms import (
    audits_to_notice,
    first_excess_alarm,
    first_risk_alarm,
    upper_limit,
)
from rejectwidgets.deployment import ledger
from rejectwidgets.deployment.database import one
from rejectwidgets.deployment.rules import every_rule, in_use
from rejectwidgets.deployment.tallies import GROUP, UNKNOWN, Noise
from rejectwidgets.notices import InputError, Notice

ALPHA = 0.05  # the chance of a false alarm on a bound, ever; and of any other, in HORIZON batches
ON_AUDITS = 0.9  # their share of that chance; all the cases are so many that they need little
POWER = 0.8  # the chance that the planned audits notice a rise
REFERENCE_AUDITS = 200  # with its tuning rows, they give a bound to a rule that states none
FULL_GROUPS = 0.9  # the share of the cases whose groups count by their size; larger ones count less

Found = tuple[int, int] | None  # the positions of the batches at which it fired, and began


class Bound(NamedTuple):
    """The risk that a rule is held to."""

    risk: float
    alpha: float  # what is left for the alarm
    first_batch: int  # the position of the first that is tested
    words: str


class Breach(NamedTuple):
    kind: str
    fired: sqlite3.Row
    began: sqlite3.Row
    message: str


def bounds(connection: sqlite3.Connection) -> dict[int, float]:
    """Return the bound of each rule that has one, by the rule's number."""
    tallies = ledger.tallies(connection)
    found = {
        rule["number"]: _bound(rule, _of(_batches_of(connection, rule), tallies))
        for rule in every_rule(connection)
    }
    return {number: bound.risk for number, bound in found.items() if bound is not None}


def bound_in_use(connection: sqlite3.Connection) -> Bound | None:
    rule = in_use(connection)
    return _bound(rule, _of(_batches_of(connection, rule), ledger.tallies(connection)))


def breaches(
    rule: sqlite3.Row, batches: list[sqlite3.Row], tallies: pd.DataFrame
) -> Iterator[Breach]:
    """Test a rule's bounds on its own batches."""
    if not batches:
        return
    own = _of(batches, tallies)
    if (bound := _bound(rule, own)) is not None and (tested := batches[bound.first_batch :]):
        yield from _of_risk(rule, tested, _of(tested, tallies), bound)
    if rule["max_miss_rate"] is not None and rule["positive"] is not None:
        yield from _of_miss_rate(rule, batches, own)


def audits_needed(
    connection: sqlite3.Connection, risk: float, n_batches: int, fee: float
) -> pd.Series:
    rule, bound = in_use(connection), bound_in_use(connection)
    if bound is None:
        cause = "There is no bound on the risk yet."
        remedy = "Answer audits. Or adopt the rule with {max_risk}."
        raise InputError(Notice("no bound", cause, remedy, {"max_risk": None}))
    tested = len(_batches_of(connection, rule)) - bound.first_batch
    alpha = ON_AUDITS * bound.alpha / (2 if json.loads(rule["watched_labels"]) else 1)
    seen, allowed = map(Noise.of_row(rule).blurred, (risk, bound.risk))
    needed = audits_to_notice(seen, allowed, alpha, POWER, tested) if risk > bound.risk else None
    if needed is None:
        raise ValueError(
            f"A risk of {risk:.1%} is not far enough above {bound.words} to be noticed. Give a "
            "higher one."
        )
    each = math.ceil(needed / n_batches)
    recent = "SELECT cases - rejected AS accepted FROM batches ORDER BY number DESC LIMIT 10"
    accepted = one(connection, f"SELECT avg(accepted) FROM ({recent})")
    figures = {
        "audits": each * n_batches,
        "audits_per_batch": each,
        "audit": each / (accepted or math.nan),
        "cost": each * n_batches * fee,
        "cost_per_batch": each * fee,
    }
    return pd.Series(figures)


def _batches_of(connection: sqlite3.Connection, rule: sqlite3.Row) -> list[sqlite3.Row]:
    query = "SELECT * FROM batches WHERE rule = ? AND cases ORDER BY number"
    return connection.execute(query, (rule["number"],)).fetchall()


def _of(batches: list[sqlite3.Row], tallies: pd.DataFrame) -> pd.DataFrame:
    """Return the tallies of some batches, each with its batch's position among them as `at`."""
    at = pd.Index([batch["number"] for batch in batches], dtype=int).get_indexer(tallies["batch"])
    known = tallies["truth"] != UNKNOWN
    wrong = known & (tallies["truth"] != tallies["label"])
    return tallies.assign(at=at, known=known, wrong=wrong)[at >= 0]


def _bound(rule: sqlite3.Row, t: pd.DataFrame) -> Bound | None:
    """Return the stated bound or, for a rule with none, the most that its reference allows."""
    if rule["max_risk"] is not None:
        return Bound(rule["max_risk"], ALPHA, 0, f"the bound of {100 * rule['max_risk']:.6g}%")
    audits = errors = 0.0
    tuning = -1, rule["tuning_accepted"], rule["tuning_errors"]
    t = t[t["audit"] & t["known"]]
    first_audits = _counts(t, _weights(t), t["wrong"], ["at"])
    for position, n_audits, n_errors in (tuning, *first_audits):
        audits, errors = audits + n_audits, errors + n_errors
        if audits >= REFERENCE_AUDITS:
            risk = upper_limit(math.ceil(errors), math.floor(audits), ALPHA / 2)
            source = "tuning rows" if position < 0 else "tuning rows and first audits"
            words = f"{risk:.1%}, the most that the rule's {source} allow"
            return Bound(risk, ALPHA / 2, position + 1, words)
    return None


def _weights(t: pd.DataFrame, each: float | np.ndarray = 1.0) -> pd.Series:
    """Weigh the tallies so that no group of cases counts for more than one independent case."""
    weight, grouped = t["n"] * each, t[GROUP] != 0
    if not grouped.any():
        return weight.astype(float)
    load = weight.groupby(t[GROUP]).transform("sum").where(grouped, 1.0)
    # One divisor for nearly all, or the small groups' risk would be tested in place of the cases'.
    known = pd.DataFrame({"load": load, "weight": weight})[t["known"]].sort_values("load")
    is_full = known["weight"].cumsum() >= FULL_GROUPS * known["weight"].sum()
    return weight / np.maximum(load, max(known["load"][is_full].iloc[0], 1))


def _counts(
    t: pd.DataFrame, weight: pd.Series, error: pd.Series, order: list[str]
) -> list[tuple[int, float, float]]:
    """Return a batch's position, and sums of cases and of errors, for each step of an order."""
    sums = (
        pd.DataFrame({"n": weight, "errors": weight * error}).groupby([t[k] for k in order]).sum()
    )
    return list(zip(sums.index.get_level_values("at"), sums["n"], sums["errors"], strict=True))


def _of_risk(
    rule: sqlite3.Row, batches: list[sqlite3.Row], t: pd.DataFrame, bound: Bound
) -> Iterator[Breach]:
    noise, t = Noise.of_row(rule), t[~t["rejected"]]
    has_outcome = t["outcome"] != UNKNOWN
    # Fallible reviewers disagree with more labels than are wrong. Outcomes are put on their scale.
    t = t.assign(
        error=np.where(has_outcome, noise.blurred(t["wrong"]), t["wrong"]),
        arrival=t["outcome_at"].where(has_outcome, t["review_at"]),
    )

    def test(t: pd.DataFrame, order: list[str], alpha: float) -> Found:
        counts = _counts(t, _weights(t), t["error"], order)
        return first_risk_alarm(counts, len(batches), noise.blurred(bound.risk), alpha)

    tests: dict[str | None, float] = {None: bound.alpha}
    if labels := json.loads(rule["watched_labels"]):
        tests = {None: bound.alpha / 2} | dict.fromkeys(labels, bound.alpha / 2 / len(labels))
    for label, alpha in tests.items():
        every = t if label is None else t[t["label"] == labels.index(label)]
        audits = every[every["audit"] & every["known"]]
        # The test is valid in the order of arrival. It must hold in the order of the batches too,
        # so an alarm that came of the errors being answered first ends when the rest are in.
        by_audits = test(audits, ["at"], ON_AUDITS * alpha)
        by_audits = by_audits and test(audits, ["arrival", "at"], ON_AUDITS * alpha) and by_audits
        by_all = test(every, ["at"], (1 - ON_AUDITS) * alpha)
        if found := _earlier(by_audits, by_all):
            # The account is of all that is known now, and not of what set the alarm off.
            seen, noun = (every, "accepted cases") if found is by_all else (audits, "audits")
            seen = seen[seen["at"] >= found[1]]
            n, errors = seen["n"][seen["known"]].sum(), seen["n"][seen["wrong"]].sum()
            noun += "" if seen["known"].all() else " of known truth"
            among = "" if label is None else f" among the cases decided as {label!r}"
            words = (
                f"The risk{among} is above {bound.words}: {errors:,} of {n:,} {noun} "
                f"({errors / n:.1%}) were wrong"
            )
            yield _breach("risk", batches, found, words)


def _of_miss_rate(
    rule: sqlite3.Row, batches: list[sqlite3.Row], t: pd.DataFrame
) -> Iterator[Breach]:
    """A miss is a positive case that is accepted as another class. The rest are caught."""
    bound, positive, noise = rule["max_miss_rate"], rule["positive"], Noise.of_row(rule)
    caught, is_positive = t["rejected"] | (t["label"] == positive), 1.0 * (t["truth"] == positive)
    is_positive = is_positive.where(t["outcome"] != UNKNOWN, noise.unbiased(is_positive, 1))
    least, most = noise.unbiased(0, 1), noise.unbiased(1, 1)
    favoured = is_positive.where(t["known"], np.where(caught, most, least))
    t = t.assign(
        excess=favoured * (~caught - bound) / max(bound * most, (bound - 1) * least),
        positives=is_positive * t["known"],
        misses=is_positive * (t["known"] & ~caught),
    )
    # A rejection counts for as little as an accepted case's chance of being seen.
    chance = np.array([batch["audit_chance"] for batch in batches])[t["at"]]
    asked = np.where(t["rejected"], chance, t["audit"])

    def test(each: float | np.ndarray, alpha: float) -> Found:
        arrays = (column.to_numpy() for column in (t["at"], t["excess"], _weights(t, each)))
        at, excess, weight = arrays
        return first_excess_alarm(at, excess, weight, bound, alpha)

    by_all = test(1.0, (1 - ON_AUDITS) * ALPHA)
    if found := _earlier(test(asked, ON_AUDITS * ALPHA), by_all):
        weight = t["n"] * (t["at"] >= found[1])
        if found is not by_all:
            weight = weight * np.where(t["rejected"], 1, t["audit"] / np.where(chance, chance, 1))
        rate = np.clip(weight @ t["misses"] / (weight @ t["positives"]), 0, 1)
        words = (
            f"The miss rate is above the bound of {100 * bound:.6g}%: by the "
            f"{'known cases' if found is by_all else 'audits'}, {rate:.1%} of the cases of "
            f"{json.loads(rule['classes'])[positive]!r} were accepted as another class"
        )
        yield _breach("miss rate", batches, found, words)


def _earlier(by_audits: Found, by_all: Found) -> Found:
    """Choose the test that fired first; at the same batch, that on more cases."""
    return min(filter(None, (by_all, by_audits)), key=lambda found: found[0], default=None)


def _breach(kind: str, batches: list[sqlite3.Row], found: tuple[int, int], words: str) -> Breach:
    fired, began = found
    forced = sum(batch["forced"] for batch in batches[began:])
    cause = f"; lack of capacity forced {forced:,} doubtful cases through" if forced else ""
    remedy = "Raise the capacity, or retrain" if forced else "Retrain the rule"
    message = f"{words} since batch {batches[began]['name']}{cause}. {remedy}."
    return Breach(kind, batches[fired], batches[began], message)
