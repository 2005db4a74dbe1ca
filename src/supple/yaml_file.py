"""Read YAML with every scalar left as text, so that its declared type decides what it means."""

from pathlib import Path
from typing import Any

import yaml

from supple.errors import InputError


class _TextLoader(yaml.BaseLoader):
    """YAML's own typing would turn the output `y` into True and `1e-3` into a string."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value!r} is set twice", key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    """Return nested dicts, lists and strings; an empty file is an empty dict."""
    try:
        return yaml.load(path.read_bytes(), _TextLoader) or {}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}{line}: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
