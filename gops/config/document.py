"""Parses YAML into nodes, which keep each value's spelling and line, and reads values from them.

`gops play` imports this for params, so it avoids pydantic.
"""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode, YAMLError

from gops.errors import InputError, did_you_mean

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 1_000_000, 40, 50_000

# Any bytes can be read as Windows-1252. Other scripts then give control codes, or runs of accents.
_NOT_WESTERN = re.compile(r"[\x80-\x9f]|[^\0-\x7f]{3}")
_UNICODE_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_QUOTED = r"""(?<![^\s\[{,])(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_QUOTED_PATH = re.compile(
    r"""(?i)(?<=hand-ins: )"[^"\n]*"|"(?:[a-z]:)?[^"\n:]*\\[^"\n:]*\.(?:py(?::\w+)?|zip)\""""
)
# A backslash between folders. Escapes of non-ASCII characters, such as \xE9, do not match.
_SEPARATOR = re.compile(r"\\\\|\\(?!x[A-F][0-9A-F]|x[a-f]\d|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})")
_TAG = "tag:yaml.org,2002:"
FLOAT_TAG = "!float"
"""Marks a node with an explicit `!!float` tag."""

# For the common mistakes, a part of PyYAML's message and what to say instead.
_PLAIN_WORDS = {
    "'\\t'": "this line is indented with a tab, and others with spaces; use spaces",
    "escape": "{}; write paths with / or in single quotes",
    "mapping values": "a colon is out of place; check the indent, or quote text that holds ': '",
    "<block end>": "this line does not fit the lines above; check its indent, '- ' and quotes",
    "sequence entries": "each '- ' must start a line of its own; move it to the next line",
    "cannot start any token": "{}; if this is text, put it in quotes",
    "undefined alias": "{}; if this is text, put it in quotes",
    "expected ':'": "this line needs a key, a colon and a space, as in `games: 100`, or a '- '",
    "',' or ']'": "a comma or a closing ] is missing, on this line or above it",
    "',' or '}'": "a comma or a closing }} is missing, on this line or above it",
    "quoted scalar": "a quote is opened and never closed; add the closing quote",
}


def read_document(file: Path, shown: str = "") -> yaml.Node:
    """Return a file's root node. For a bot.yaml, `shown` is its name in messages."""
    path = shown or str(file)
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path of the YAML file") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_BYTES:,} bytes")
    text = _decode(data, path)
    try:
        documents = [node for node in yaml.compose_all(text, _LimitedLoader) if node.value != ""]
    except yaml.MarkedYAMLError as error:
        raise InputError(_error_message(error, path, text.split("\n"))) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        problem = f"this line has a hidden character ({error.character:#04x}); type it again"
        raise InputError(f"{path}:{line}: {problem}") from None
    except ValueError:  # from an escape such as "\UFFFFFFFF"
        raise InputError(f"{path}: a backslash escape is not valid; write paths with /") from None
    if not documents:
        needs = "a `bot` or a `command`" if shown else "a list of `bots`"
        raise InputError(f"{path}:1: the file is empty; it needs {needs}")
    if len(documents) > 1:
        line = documents[1].start_mark.line + 1
        raise InputError(f"{path}:{line}: a second document starts here; remove the `---` above")
    return documents[0]


def parse_text(text: str) -> yaml.Node:
    node = yaml.compose(text, _LimitedLoader)
    assert node
    return node


def document_from_mapping(config: Mapping[str, Any]) -> yaml.Node:
    """Return the root node of a mapping written as YAML. Keys set to None are dropped."""
    try:
        stated = {key: value for key, value in config.items() if value is not None}
        text = yaml.dump(stated, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
        return parse_text(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"config: {getattr(error, 'problem', error)}") from None


class _Dumper(yaml.SafeDumper):
    """Also writes paths, ranges and NumPy values."""

    def represent_data(self, value: Any) -> yaml.Node:
        if isinstance(value, str | os.PathLike):  # in quotes, so that `1e4` stays text
            return self.represent_scalar(f"{_TAG}str", str(value), style='"')
        if isinstance(value, Mapping | list | tuple | range):
            return super().represent_data(dict(value) if isinstance(value, Mapping) else [*value])
        if hasattr(value, "tolist"):
            return self.represent_data(value.tolist())
        if isinstance(value, int | float | None):
            return super().represent_data(value)
        advice = "to enter a bot, give the path of its file"
        raise InputError(f"config: {value!r} cannot be in a YAML file; {advice}")


def _decode(data: bytes, path: str) -> str:
    with suppress(UnicodeError):
        if "\0" not in (text := _normalise(data.decode())):
            return text
    from ftfy import guess_bytes  # slow to import

    with suppress(UnicodeError):
        text, encoding = guess_bytes(data)
        text = _normalise(text)
        is_western = encoding == "sloppy-windows-1252" and not _NOT_WESTERN.search(text)
        if (encoding.startswith("utf") or is_western) and "\0" not in text:
            return text
    raise InputError(f"{path}: gops cannot tell how this file is encoded; save it as UTF-8")


def _normalise(text: str) -> str:
    """Undo what editors and word processors do to a file, keeping its line numbers."""
    text = re.sub("[\ufeff\u200b]", "", text).rstrip("\x1a")
    text = _UNICODE_SPACES.sub(" ", re.sub("\r*\n|\r", "\n", text))
    # In "C:\new\bot.py" the backslashes separate folders and are not escapes.
    text = _QUOTED_PATH.sub(lambda path: _SEPARATOR.sub("/", path[0]), text)
    text = re.sub(r"(?m)^([ \t]+|```\w*)$", "", text)  # blank lines, and pasted Markdown fences
    # Indentation by tabs alone is unambiguous. The parser rejects a mix of tabs and spaces.
    if not re.search(r"(?m)^\t* +[^\s#]", text):
        text = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
    # Any other tab becomes a space, unless it is inside quotes.
    parts = re.compile(rf"(?m)^[ \t]+(?!#)(?=\S)|{_QUOTED}|(\t)")
    return parts.sub(lambda part: " " if part[1] else part[0], text)


def _error_message(error: yaml.MarkedYAMLError, path: str, lines: list[str]) -> str:
    problem, context, mark = error.problem or "", error.context or "", error.problem_mark
    if "could not find" in problem or ("end" in problem and "block" not in context):
        mark = error.context_mark or mark  # where the unfinished thing began
    number = min(mark.line, len(lines) - 1) if mark else 0
    said = f"{problem} ({context})" if context else problem
    if re.search(r"\s\*\S*\.py|\[\*\S*\.py", lines[number]) and "alias" in said:
        said = "a pattern that starts with * needs quotes around it"
    plain = (words.format(said) for sign, words in _PLAIN_WORDS.items() if sign in said)
    return f"{path}:{number + 1}: {next(plain, said)}"


class _LimitedLoader(yaml.SafeLoader):
    """Enforces the limits on depth and size while parsing. An alias counts as its expansion."""

    _depth = _values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        self._depth += 1
        self._count(1, self._depth, event)
        node: Any = super().compose_node(parent, index)
        if isinstance(event, yaml.ScalarEvent):
            _apply_tag(node, event.tag)
        elif isinstance(event, yaml.AliasEvent):
            if node.end_mark is None:
                raise _yaml_error("an alias may not hold itself; write the value out", event)
            level, depth = [node], self._depth
            while level := [child for each in level for child in _children(each)]:
                depth += 1
                self._count(len(level), depth, event)
        self._depth -= 1
        return node

    def _count(self, values: int, depth: int, event: yaml.Event) -> None:
        self._values += values
        if depth > MAX_DEPTH:
            raise _yaml_error(f"nesting is over the limit of {MAX_DEPTH} levels; use fewer", event)
        if self._values > MAX_VALUES:
            limit = f"the limit of {MAX_VALUES:,} values, counting each use of an alias"
            raise _yaml_error(f"the file is over {limit}; put large data in another file", event)


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [each for pair in node.value for each in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _apply_tag(node: yaml.ScalarNode, tag: str | None) -> None:
    """Make a scalar's style match its tag, since only quoted scalars are read as text."""
    if tag in ("!", f"{_TAG}str"):
        node.style = '"'
    elif tag in [_TAG + kind for kind in ("int", "float", "bool", "null")]:
        node.style, node.tag = None, FLOAT_TAG if tag == f"{_TAG}float" else tag
    if node.style == '"':  # join the surrogate pairs that JSON writes
        node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _yaml_error(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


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
        if isinstance(node, ScalarNode) or not node.value:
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
