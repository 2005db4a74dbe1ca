"""The planner and ILC on top of the babble stack's `paper` method."""

from supple.stacks.babble import paper
from supple.stacks.full.parts import on_top_of

METHOD = on_top_of(paper.METHOD)
