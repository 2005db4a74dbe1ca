"""All five nodes: the planner plans, ILC refines the reference, and the learner makes commands."""

METHODS = ("default", "paper", "inverse", "pid")
