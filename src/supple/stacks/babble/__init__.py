"""Estimator, learner and babbler: for muscle arms with a marker on the hand."""

METHODS = ("default", "paper", "inverse", "pid")
