"""Learning control for soft robot arms."""

__version__ = "0.1.0"
