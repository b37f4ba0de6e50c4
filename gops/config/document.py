"""Parses a YAML file into nodes, which keep each value's spelling and line number."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gops.errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 50_000

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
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


def read_document(file: Path, shown: str = "") -> tuple[str, yaml.Node]:
    """Return a file's text and its root node. For a bot.yaml, `shown` is its name in messages."""
    path = shown or str(file)
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path of the YAML file") from None
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{path}: the file is over the limit of {MAX_BYTES:,} bytes; check that it is the "
            "right file"
        )
    text = _normalise(_decode(data, path))
    try:
        documents = [node for node in yaml.compose_all(text, _LimitedLoader) if node.value != ""]
    except yaml.MarkedYAMLError as error:
        raise InputError(_error_message(error, path, text.split("\n"))) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"{path}:{line}: this line has a hidden character ({error.character:#04x}); type the "
            "line again"
        ) from None
    except ValueError as error:  # from an escape such as "\UFFFFFFFF"
        raise InputError(
            f"{path}: a backslash escape is not valid ({error}); write paths with / or in single "
            "quotes"
        ) from None
    if not documents:
        needs = "a `bot` or a `command`" if shown else "a list of `bots`"
        raise InputError(f"{path}:1: the file is empty; it needs {needs}")
    if len(documents) > 1:
        line = documents[1].start_mark.line + 1
        raise InputError(f"{path}:{line}: a second document starts here; remove the `---` above")
    return text, documents[0]


def parse_text(text: str) -> yaml.Node:
    node = yaml.compose(text, _LimitedLoader)
    assert node
    return node


def document_from_mapping(config: Mapping[str, Any]) -> tuple[str, yaml.Node]:
    """Return the text and root node of a mapping written as YAML. Keys set to None are dropped."""
    try:
        stated = {key: value for key, value in config.items() if value is not None}
        text = yaml.safe_dump(_plain(stated), sort_keys=False, allow_unicode=True)
        return text, parse_text(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"config: {getattr(error, 'problem', error)}") from None


class _Quoted(str):
    """Text that is written in quotes, so that `1e4` or `10,000` is not read back as a number."""


yaml.SafeDumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar(f"{_TAG}str", str(text), style='"')
)


def _plain(value: Any) -> Any:
    """Convert paths, ranges and NumPy values to the types that `yaml.safe_dump` writes."""
    if isinstance(value, str | os.PathLike):
        return _Quoted(value)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if not isinstance(value, int | float | None):
        raise InputError(
            f"config: {value!r} cannot be in a YAML file; to enter a bot, give the path of its file"
        )
    return value


def _decode(data: bytes, path: str) -> str:
    """Decode by the byte order mark or a leading zero byte, else as UTF-8, else as Windows-1252.

    A statistical detector is no substitute: it reads some short UTF-8 files as Windows-1252.
    """
    encodings = [name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)]
    if not encodings and b"\0" in data[:2]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    for encoding in encodings or ["utf-8", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")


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
    problem = error.problem or "this is not valid YAML"
    mark = error.problem_mark
    if error.context_mark and ("end" in problem or "could not find" in problem):
        mark = error.context_mark if "block" not in str(error.context) else mark
    number = min(mark.line, len(lines) - 1) if mark else 0
    return f"{path}:{number + 1}: {_in_plain_words(problem, error.context or '', lines[number])}"


def _in_plain_words(problem: str, context: str, line: str) -> str:
    """Reword PyYAML's messages for the common mistakes."""
    if "'\\t'" in problem:
        return "this line is indented with a tab, and others with spaces; use spaces"
    if "alias" in context + problem and "limit" not in problem and ".py" in line:
        return "a pattern that starts with * needs quotes around it"
    if "escape" in problem:
        return f"{problem}; write paths with / or in single quotes"
    if "mapping values" in problem:
        return "a colon is out of place; check the indent, or quote text that holds ': '"
    if "<block end>" in problem:
        return "this line does not fit the lines above; check its indent, its '- ' and its quotes"
    if "sequence entries" in problem:
        return "each '- ' must start a line of its own; move it to the next line"
    if "cannot start any token" in problem or "undefined alias" in problem:
        return f"{problem}; if this is text, put it in quotes"
    if "expected ':'" in problem:
        return "this line needs a key, a colon and a space, as in `games: 100`, or a '- ' in a list"
    if bracket := re.match("expected ',' or '(.)'", problem):
        return f"a comma or a closing {bracket[1]} is missing, on this line or above it"
    if "quoted scalar" in context and "unexpected" in problem:
        return "a quote is opened and never closed; add the closing quote"
    return f"this is not valid YAML: {problem} ({context})" if context else problem


class _LimitedLoader(yaml.SafeLoader):
    """Enforces the limits on depth and size while parsing. An alias counts as its expansion."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._values = 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # each node's size and height

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        before = self._values
        self._depth += 1
        self._check_limits(0, event)
        node: Any = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            if node not in self._sizes:
                raise _yaml_error(
                    "an alias may not hold itself; write the value out instead", event
                )
            self._values += self._sizes[node][0]
        else:
            self._values += 1
            if isinstance(event, yaml.ScalarEvent):
                _apply_tag(node, event.tag)
            children = [] if isinstance(node, yaml.ScalarNode) else node.value
            if isinstance(node, yaml.MappingNode):
                children = [each for pair in children for each in pair]
            height = max((self._sizes[each][1] + 1 for each in children), default=0)
            self._sizes[node] = (self._values - before, height)
        self._check_limits(self._sizes[node][1], event)
        self._depth -= 1
        return node

    def _check_limits(self, height: int, event: yaml.Event) -> None:
        if self._depth + height > MAX_DEPTH:
            raise _yaml_error(
                f"nesting is over the limit of {MAX_DEPTH} levels; use fewer levels", event
            )
        if self._values > MAX_VALUES:
            raise _yaml_error(
                f"the file is over the limit of {MAX_VALUES:,} values, counting each use of an "
                "alias; put large data in a separate file",
                event,
            )


def _apply_tag(node: yaml.ScalarNode, tag: str | None) -> None:
    """Make a scalar's style match its tag, since values.py reads only quoted scalars as text."""
    if tag in ("!", f"{_TAG}str"):
        node.style = '"'
    elif tag in [_TAG + kind for kind in ("int", "float", "bool", "null")]:
        node.style, node.tag = None, FLOAT_TAG if tag == f"{_TAG}float" else tag
    if node.style == '"':  # join the surrogate pairs that JSON writes
        node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _yaml_error(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
