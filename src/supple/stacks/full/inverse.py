"""The planner and ILC on top of the babble stack's `inverse` method."""

from supple.stacks.babble import inverse
from supple.stacks.full.parts import on_top_of

METHOD = on_top_of(inverse.METHOD)
