"""Ensembles of decision trees, as plain arrays: binning, scoring and gradient boosting.

In shapes, n counts cases, d features, K classes, T trees and N nodes.
"""
