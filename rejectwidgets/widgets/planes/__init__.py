"""Planes on which a study's rows and its decision regions are drawn together."""
