"""The planner and ILC on top of the babble stack's `default` method."""

from supple.stacks.babble import default
from supple.stacks.full.parts import on_top_of

METHOD = on_top_of(default.METHOD)
