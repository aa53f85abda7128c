"""Decisions and figures from probabilities: labels in, tables out."""
