"""What a user takes away from a study: the review queue, a report, and the code."""
