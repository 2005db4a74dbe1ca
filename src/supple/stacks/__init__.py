"""The stacks: each is a package, with `METHODS` naming its modules that hold a `METHOD`."""

import importlib

from supple.errors import InputError, unknown
from supple.resources import modules
from supple.run.part import Method


def method_names(stack: str) -> tuple[str, ...]:
    if stack not in modules("stacks"):
        raise InputError(unknown("stack", stack, modules("stacks")))
    return importlib.import_module(f"{__name__}.{stack}").METHODS


def find_method(stack: str, name: str) -> Method:
    if name not in method_names(stack):
        raise InputError(unknown(f"method of the {stack} stack", name, method_names(stack)))
    return importlib.import_module(f"{__name__}.{stack}.{name}").METHOD


def every_method() -> list[Method]:
    return [find_method(stack, name) for stack in modules("stacks") for name in method_names(stack)]
