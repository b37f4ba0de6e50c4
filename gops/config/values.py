"""Reads mappings and params from YAML nodes. `gops play` imports this, so it avoids pydantic."""

import re
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode, YAMLError

from gops.config.document import FLOAT_TAG, parse_text
from gops.errors import InputError, did_you_mean

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([,_ '’])\d{3}(\1\d{3})*(\.\d+)?")
_NUMBER = re.compile(r"[+-]?(\d{1,99}\.?\d{0,99}|\.\d{1,99})([eE][+-]?\d{1,2})?")
_YAML_INT = re.compile(r"0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}|[+-]?[1-9][0-9]{0,3999}")
_YAML_FLOAT = re.compile(
    r"[+-]?((\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d+[eE][+-]?\d+|\.(inf|Inf|INF))|\.(nan|NaN|NAN)"
)
_CURLY_QUOTES = "“”„‘’"


def parse_number(text: str) -> Decimal | None:
    """Parse a decimal number, such as `10000`, `10,000`, `10 000`, `1e4` or `010`."""
    text = text.strip().replace("−", "-")
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped[1], "")
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def is_blank(node: Node) -> bool:
    return is_plain(node) and node.value in ("", "~", "null", "Null", "NULL")


def is_plain(node: Node) -> bool:
    """Return whether a node is an unquoted scalar."""
    return isinstance(node, ScalarNode) and not node.style


def spelling(node: Node) -> str:
    """Return a scalar as it was typed, without any curly quotes around it."""
    text: str = node.value
    if is_plain(node) and len(text) > 1 and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
        return text[1:-1]
    return text


def _normalise_key(key: str) -> str:
    return re.sub("[-_ –]", "", key.lower())


class Reader:
    """Reads one file's values. A bad value is added to `problems`, and skipped."""

    def __init__(self, path: Path | None, folder: Path | None = None) -> None:
        self.path = path
        self.folder = folder or (path.absolute().parent if path else Path.cwd())
        self._problems: list[tuple[int, str]] = []

    @property
    def problems(self) -> tuple[str, ...]:
        in_order = sorted(self._problems, key=lambda problem: problem[0])
        return tuple(dict.fromkeys(text for _, text in in_order))

    def place(self, node: Node) -> str:
        return f"{self.path.as_posix()}:{node.start_mark.line + 1}" if self.path else "config"

    def add_problem(self, node: Node, text: str) -> None:
        self._problems.append((node.start_mark.line, f"{self.place(node)}: {text}"))

    def expected(self, node: Node, key: str, what: str, hint: str = "") -> None:
        found = "a list" if isinstance(node, SequenceNode) else "a mapping"
        if isinstance(node, ScalarNode):
            found = f"'{node.value[:60]}'" if node.value else "empty"
        self.add_problem(node, f"`{key}` must be {what}, not {found}{hint}")

    def mapping(self, node: Node | None, key: str, known: Collection[str] = ()) -> dict[str, Node]:
        """Return the items by key. `known` keys may be in any case, with - or a space for _."""
        if node is None or is_blank(node):
            return {}
        if not isinstance(node, MappingNode):
            self.expected(node, key, "a set of `key: value` pairs")
            return {}
        items: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        lines: dict[str, int] = {}
        by_normal_form = {_normalise_key(each): each for each in known}
        for key_node, value in node.value:
            if not isinstance(key_node, ScalarNode):
                self.add_problem(key_node, "a key must be a word; check the brackets on this line")
                continue
            typed = spelling(key_node)
            name = by_normal_form.get(_normalise_key(typed), typed)
            if typed == "<<":
                for each in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self.mapping(each, "<<", known) | merged
            elif ":" in name and is_blank(value):
                self.add_problem(key_node, f"'{typed}' needs a space after its colon")
            elif known and name not in known:
                hint = did_you_mean(name, known) or f" (the keys here are {', '.join(known)})"
                self.add_problem(key_node, f"unknown key '{typed}'{hint}")
            elif name in items:
                other = f"it is also on line {lines[name]}, so remove one of them"
                self.add_problem(key_node, f"'{typed}' is repeated; {other}")
            else:
                items[name], lines[name] = value, key_node.start_mark.line + 1
        return merged | items

    def param(self, node: Node) -> Any:
        """Read a param. Every use of an alias gets a copy of its own."""
        if isinstance(node, SequenceNode):
            return [self.param(item) for item in node.value]
        if isinstance(node, MappingNode):
            return self._param_mapping(node)
        if not is_plain(node) or spelling(node) != node.value:
            return spelling(node)
        if is_blank(node):
            return None
        if (number := parse_number(node.value)) is not None:
            is_whole = "." not in node.value and number == int(number) and node.tag != FLOAT_TAG
            return int(number) if is_whole else float(number)
        if _YAML_INT.fullmatch(node.value):
            return int(node.value, 0)
        if _YAML_FLOAT.fullmatch(node.value):
            return float(re.sub(r"\.(?=[iInN])", "", node.value))
        return _BOOLEANS.get(node.value.lower(), node.value)

    def _param_mapping(self, node: MappingNode) -> dict[int | str, Any]:
        """Read a mapping inside a param. A key that is an unquoted integer becomes an int."""
        quoted = {key.value for key, _ in node.value if isinstance(key, ScalarNode) and key.style}
        params: dict[int | str, Any] = {}
        for key, value in self.mapping(node, "params").items():
            is_integer = re.fullmatch(r"-?\d{1,18}", key) and key not in quoted
            params[int(key) if is_integer else key] = self.param(value)
        return params


def parse_param(key: str, text: str) -> tuple[Any, str]:
    """Parse the text after `key=` on a command line as YAML. Return its value and spelling."""
    reader = Reader(None)
    is_yaml = text.startswith(("[", "{", "'", '"', "!!"))
    try:
        node = parse_text(text) if is_yaml else ScalarNode("", text)
        value = reader.param(node) if text else ""
    except (YAMLError, ValueError):
        raise InputError(
            f"{key}={text} cannot be read; check that each bracket and quote is closed"
        ) from None
    if reader.problems:
        raise InputError(f"{key}={text}: {reader.problems[0].partition(': ')[2]}")
    return value, spelling(node) if isinstance(node, ScalarNode) else text
