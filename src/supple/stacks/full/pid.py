"""The planner and ILC on top of the babble stack's `pid` method."""

from supple.stacks.babble import pid
from supple.stacks.full.parts import on_top_of

METHOD = on_top_of(pid.METHOD)
