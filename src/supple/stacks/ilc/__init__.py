"""Planner and ILC: for compliant joints that are commanded by position."""

METHODS = ("default", "paper", "pid")
