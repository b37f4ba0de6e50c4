"""Converts YAML nodes to numbers, text and mappings, collecting every problem on the way."""

import re
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode, YAMLError

from gops.config.document import FLOAT_TAG, parse_text
from gops.errors import InputError, did_you_mean
from gops.hosting.limits import MAX_SECONDS, MIN_SECONDS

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
    """Reads one file's values. A bad value is added to `problems`, and read as None or skipped."""

    def __init__(self, path: Path | None, folder: Path | None = None) -> None:
        self.path = path
        self.folder = folder or (path.absolute().parent if path else Path.cwd())
        self._problems: list[tuple[int, str]] = []

    @property
    def problems(self) -> tuple[str, ...]:
        in_order = sorted(self._problems, key=lambda problem: problem[0])
        return tuple(
            dict.fromkeys(f"{self._place_of_line(line)}: {text}" for line, text in in_order)
        )

    def place(self, node: Node) -> str:
        return self._place_of_line(node.start_mark.line + 1)

    def _place_of_line(self, line: int) -> str:
        return f"{self.path.as_posix()}:{line}" if self.path else "config"

    def add_problem(self, node: Node, text: str) -> None:
        self._problems.append((node.start_mark.line + 1, text))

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
                self.add_problem(
                    key_node,
                    "a key must be a word, not a list or a mapping; check the brackets on this "
                    "line",
                )
                continue
            typed = spelling(key_node)
            name = (
                by_normal_form.get(_normalise_key(typed), typed.strip().lower()) if known else typed
            )
            if typed == "<<":
                for each in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self.mapping(each, "<<", known) | merged
            elif ":" in name and is_blank(value):
                self.add_problem(key_node, f"'{typed}' needs a space after its colon")
            elif known and name not in known:
                hint = did_you_mean(name, known) or f" (the keys here are {', '.join(known)})"
                self.add_problem(key_node, f"unknown key '{typed}'{hint}")
            elif name in items:
                self.add_problem(
                    key_node,
                    f"'{typed}' is repeated; it is also on line {lines[name]}, so remove one of "
                    "them",
                )
            else:
                items[name], lines[name] = value, key_node.start_mark.line + 1
        return merged | items

    def text(self, node: Node | None, key: str) -> str | None:
        if node is None:
            return None
        if isinstance(node, ScalarNode) and spelling(node).strip():
            return spelling(node).strip()
        self.expected(node, key, "text")
        return None

    def choice(self, node: Node | None, key: str, choices: Collection[str], shown: str = "") -> Any:
        if node is None:
            return None
        word = spelling(node) if isinstance(node, ScalarNode) else ""
        word = re.sub("[_ –]", "-", word.strip().lower())
        if word in choices:
            return word
        self.expected(node, key, shown or " or ".join(choices), did_you_mean(word, choices))
        return None

    def boolean(self, node: Node | None, key: str) -> bool | None:
        return _BOOLEANS.get(self.choice(node, key, _BOOLEANS, shown="true or false"))

    def integer(self, node: Node | None, key: str, low: int, high: int) -> int | None:
        if node is None:
            return None
        typed = spelling(node) if isinstance(node, ScalarNode) else ""
        number = parse_number(typed)
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", typed.strip()):
            self.add_problem(
                node, f"`{key}: {typed}` is ambiguous; write a whole number with no '.' in it"
            )
        elif number is None or not low <= number <= high or number != int(number):
            self.expected(node, key, f"a whole number from {low:,} to {high:,}")
        else:
            return int(number)
        return None

    def seconds(self, node: Node | None, key: str) -> float | None:
        if node is None:
            return None
        typed = spelling(node) if isinstance(node, ScalarNode) else ""
        number = None if "," in typed else parse_number(typed)
        if number is not None and MIN_SECONDS <= float(number) <= MAX_SECONDS:
            return float(number)
        hint = "; write decimals with a point, as in 0.5" if "," in typed else ""
        self.expected(node, key, f"from {MIN_SECONDS} to {MAX_SECONDS} seconds", hint)
        return None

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
    try:
        node = (
            parse_text(text)
            if text.startswith(("[", "{", "'", '"', "!!"))
            else ScalarNode("", text)
        )
        value = reader.param(node) if text else ""
    except (YAMLError, ValueError):
        raise InputError(
            f"{key}={text} cannot be read; check that each bracket and quote is closed"
        ) from None
    if reader.problems:
        raise InputError(f"{key}={text}: {reader.problems[0].partition(': ')[2]}")
    return value, spelling(node) if isinstance(node, ScalarNode) else text
