"""Text for the screen: escaping untrusted names, shortening, wrapping, tables and colour.

Importing Rich's styles draws from the global `random` generator. The Python API uses this module
and must leave that generator alone, so those styles are imported only where they are used. Rich's
console and tabulate are imported late too, since they would delay the first prompt of `gops play`.
"""

import csv
import html
import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TextIO

from rich.cells import cell_len, set_cell_size

from gops.errors import listed as listed
from gops.errors import printable as printable

WIDTH = 80
MIN_WIDTH = 40

_MARKDOWN = re.compile(r"[\\`*|\[\]~$#]|(?<![^\W_])_|_(?![^\W_])")
_ESCAPE = re.compile(r"\\u\{([0-9a-f]{1,4})\}")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")
_INDENT = "  "


def escaped(word: str, also: str = "") -> str:
    """Escape, as in \\u{1b}, characters that shell quotes cannot hold. `unescaped` undoes it."""
    return "".join(
        f"\\u{{{ord(char):x}}}"
        if char in also or printable(char) != char or _ESCAPE.match(word, index)
        else char
        for index, char in enumerate(word)
    )


def unescaped(word: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), word)


def shortened(name: str, width: int) -> str:
    """Fit a name into `width` columns. Both ends are kept, as names usually differ there."""
    name = shown = printable(name)
    keep = width
    while cell_len(shown) > width:
        keep -= 1
        shown = f"{name[: (keep + 1) // 2]}..{name[len(name) - keep // 2 :]}"
    return shown


def short_names(names: Sequence[str], width: int) -> list[str]:
    """Shorten each name. Where two would look the same, show where they differ, or number all."""
    short = {name: shortened(name, width) for name in names}
    alike: dict[str, list[str]] = {}
    for name, shown in short.items():
        alike.setdefault(shown, []).append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        start = max(len(os.path.commonprefix(group)) - width // 8, 0)  # noqa: RUF071 (not paths)
        for name in group:
            part = printable(f"{name[: width // 4]}..{name[start:]}")
            short[name] = set_cell_size(part, width).rstrip()
    if len(set(short.values())) == len(short):
        return [short[name] for name in names]
    return [f"{n} {shortened(name, width - len(f'{n} '))}" for n, name in enumerate(names, 1)]


def width_of(text: str) -> int:
    """Return the columns that the widest line takes. Colour takes none."""
    return max(map(cell_len, _COLOUR.sub("", text).split("\n")))


def padded(text: str, width: int, side: str = "l") -> str:
    """Align a line to the left (l), the right (r) or the centre (c) of `width` columns."""
    spare = max(width - width_of(text), 0)
    before = {"l": 0, "c": spare // 2, "r": spare}[side]
    return " " * before + text + " " * (spare - before)


def wrapped(pieces: Sequence[str], width: int = WIDTH) -> str:
    """Join pieces into lines that fit the screen. Only a piece too long for a line is broken."""
    width -= 1 + len(_INDENT)
    words = [w for each in pieces for w in (each.split(" ") if width_of(each) > width else [each])]
    lines = words[:1]
    for word in words[1:]:
        if width_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return f"\n{_INDENT}".join(lines)


def fitted(text: str, width: int) -> str:
    """Wrap each line of prose that is wider than the screen. A `command` stays on one line."""
    return "\n".join(
        line
        if width_of(line) <= width
        else wrapped(re.findall(r"`.*?`\S*|^ +\S+|\S+", line), width)
        for line in text.split("\n")
    )


def markdown_text(text: str) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def html_text(text: str) -> str:
    return html.escape(printable(text))


def csv_text(text: str) -> str:
    """Prefix a quote to text that a spreadsheet would run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def counted(count: int, noun: str) -> str:
    """Return `1 game`, `2 matches` and so on."""
    ending = "" if count == 1 else "es" if noun.endswith("h") else "s"
    return f"{count:,} {noun}{ending}"


def table(
    rows: Sequence[Sequence[str]], headers: Sequence[str], align: str, style: str = "simple"
) -> str:
    """Lay out a table in tabulate's style `simple`, `plain` or `pipe` (Markdown).

    `align` has l or r for each column, and its last letter applies to any further columns.
    """
    from tabulate import tabulate

    sides = [{"l": "left", "r": "right"}[side] for side in align.ljust(len(headers), align[-1])]
    # tabulate pads headers by two columns, which a full table cannot spare, so they go in as a row.
    text = tabulate([headers, *rows], tablefmt=style, disable_numparse=True, colalign=sides)
    lines = [line.rstrip() for line in text.split("\n")]
    if style != "plain":
        rule, header, *body = lines
        lines = [header, rule, *body[: len(rows)]]
    return "\n".join(lines)


class Style(NamedTuple):
    fancy: bool = False
    """Whether to use colour and suit symbols."""
    is_terminal: bool = False
    width: int = WIDTH

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        """Return what a stream can show now. A terminal's width may change later."""
        fancy = obeys_codes(stream) and not os.environ.get("NO_COLOR")
        fancy = fancy and "♦".encode(stream.encoding, "replace") != b"?"
        return cls(fancy, stream.isatty(), max(_columns(stream), MIN_WIDTH))

    def paint(self, text: str, *attributes: str) -> str:
        """Apply Rich style attributes, such as `bold` or `red`, if this style is fancy."""
        if not self.fancy:
            return text
        import rich.style

        return rich.style.Style.parse(" ".join(attributes)).render(text)


def obeys_codes(stream: TextIO) -> bool:
    """Tell whether a stream is a terminal that can move its cursor and show colour."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        from rich.console import Console

        return not Console(file=stream).legacy_windows
    return True


def _columns(stream: TextIO) -> int:
    """`shutil.get_terminal_size` would measure only standard output."""
    with suppress(KeyError, ValueError):
        return int(os.environ["COLUMNS"]) or WIDTH
    with suppress(OSError, ValueError):
        return os.get_terminal_size(stream.fileno()).columns or WIDTH
    return WIDTH
