"""What is known of the cases' true classes, and how many cases each stands for."""

import sqlite3

import pandas as pd

from rejectwidgets.deployment.database import frame_of
from rejectwidgets.deployment.summary import WITH_SAMPLED

MOST_UNANSWERED = 0.02  # of the rejections, or of the audits, in a fair sample


def known_truths(connection: sqlite3.Connection, first_batch: int) -> pd.DataFrame:
    """Return a row for each case whose truth is known, from the batch of this number on.

    `truth` is the stored text, or None for "none of these". `weight` is the number of cases that
    it stands for, or NaN outside the sample. `sampled` says that its batch's known truths are,
    with those weights, a fair sample of the whole batch.
    """
    known = frame_of(
        connection,
        f"""{WITH_SAMPLED} SELECT case_number, outcomes.batch, outcomes.truth, weight,
            reviews >= ?2 * batches.rejected AND (
                wholes > 0 OR audit_chance > 0 AND audits >= ?2 * audited
            ) AS sampled
        FROM outcomes LEFT JOIN sampled USING (case_number)
        JOIN batches ON batches.number = outcomes.batch
        JOIN (
            SELECT batch AS b, total(rejected * answered) AS reviews, total(audits) AS audits,
                total(NOT rejected AND answered = size) AS wholes
            FROM sized GROUP BY batch
        ) ON b = outcomes.batch
        WHERE outcomes.batch >= ?1 ORDER BY case_number""",
        first_batch,
        1 - MOST_UNANSWERED,
    )
    return known.astype({"truth": object, "weight": float, "sampled": bool})
