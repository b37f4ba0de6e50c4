"""Reads the list of `bots`, and the one entry in a bot.yaml."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gops.config.document import read_document
from gops.config.settings import Entry, Settings
from gops.config.values import Reader, is_blank, is_plain, spelling
from gops.entrants.programs import command_words, program
from gops.entrants.references import (
    BUILT_INS,
    expand,
    files_named,
    human_in,
    with_slashes,
)
from gops.entrants.specs import BotSpec, FolderBot, HandIn, Human, ProgramBot, PythonBot
from gops.errors import InputError, did_you_mean
from gops.submissions.file_names import is_file_name_encoding
from gops.submissions.merging import ExceptError
from gops.submissions.unpack import read_exports, read_one_hand_in

MAX_ENTRANTS = 1000

_KEYS = ("name", "bot", "command", "build", "params")
_EXPORT_KEYS = ("hand-ins", "except", "encoding")


def read_entries(reader: Reader, bots: Node, for_tournament: bool) -> tuple[Entry, ...]:
    if not isinstance(bots, SequenceNode | ScalarNode) or not bots.value:
        reader.expected(bots, "bots", "a list of bots, each on a line that starts with '- '")
        return ()
    nodes = bots.value if isinstance(bots, SequenceNode) else [bots]
    too_many = f"the list is over the limit of {MAX_ENTRANTS:,} entrants; enter fewer"
    if len(nodes) > MAX_ENTRANTS:
        reader.add_problem(nodes[MAX_ENTRANTS], too_many)
        return ()
    found: list[tuple[Node, Entry]] = []
    for node in nodes:
        found += [(node, entry) for entry in _item(reader, node, for_tournament)]
        if len(found) > MAX_ENTRANTS:
            reader.add_problem(node, too_many)
            return ()
    counts = Counter(entry.player.name for _, entry in found)
    entries: list[Entry] = []
    named: dict[str, str] = {}
    for node, entry in found:
        player, here = entry.player, _source(entry)
        # What an author calls their file must not stop the run.
        if isinstance(player, BotSpec) and player.hand_in and counts[player.name] > 1:
            player = replace(player, name=_name_with_id(player))
        if reader.path:
            here += f" on line {node.start_mark.line + 1}"
        if player.name and player.name in named:
            both = f"{named[player.name]} and {here}"
            advice = "give one of them a `name`, or use `copies` to enter one bot several times"
            reader.add_problem(node, f"two players are named '{player.name}': {both}; {advice}")
        else:
            named[player.name] = here
            entries.append(entry._replace(player=player))
    return tuple(entries)


def _source(entry: Entry) -> str:
    match entry.player:
        case Human():
            return "human"
        case BotSpec(hand_in=HandIn()):
            return "a hand-in"
        case PythonBot(folder=folder, file=file):
            return folder.show(file)
        case ProgramBot(command=command):
            return " ".join(command)
    return entry.reference


def _name_with_id(bot: BotSpec) -> str:
    return f"{bot.name} ({(bot.hand_in and bot.hand_in.id) or 'hand-in'})"


def _item(reader: Reader, node: Node, for_tournament: bool) -> list[Entry]:
    keys = _keys(reader, node, (*_KEYS, "copies", "files", *_EXPORT_KEYS))
    if "hand-ins" in keys:
        if others := sorted(keys.keys() - _EXPORT_KEYS):
            reader.add_problem(
                node,
                f"`{others[0]}` cannot be used with `hand-ins`; remove it, or start a new entry "
                "with '- '",
            )
        return [Entry(spec, reader.place(node)) for spec in _export(reader, keys)]
    for key in filter(keys.__contains__, _EXPORT_KEYS):
        reader.add_problem(
            keys[key], f"`{key}` goes only with `hand-ins`; move it there, or remove it"
        )
    copies = reader.integer(keys.get("copies"), "copies", 1, MAX_ENTRANTS) or 1
    entries = _players(reader, node, keys, for_tournament)
    if "files" in keys:
        names = [] if is_blank(keys["files"]) else _texts(reader, keys["files"], "files")
        patterns = tuple(name.replace("\\", "/") for name in names)
        for index, entry in enumerate(entries):
            if isinstance(entry.player, FolderBot):
                player = replace(entry.player, file_patterns=patterns)
                entries[index] = entry._replace(player=player)
            else:
                reader.add_problem(
                    keys["files"], "`files` goes only with a bot's file or a `command`; remove it"
                )
    return [_copy(entry, n) for entry in entries for n in range(copies)] if copies > 1 else entries


def _copy(entry: Entry, index: int) -> Entry:
    name = entry.player.name and f"{entry.player.name} {index + 1}"
    return entry._replace(player=replace(entry.player, name=name))


def _keys(reader: Reader, node: Node, known: tuple[str, ...]) -> dict[str, Node]:
    return reader.mapping(node, "bots", known) if isinstance(node, MappingNode) else {"bot": node}


def _players(
    reader: Reader, node: Node, keys: dict[str, Node], for_tournament: bool
) -> list[Entry]:
    if "bot" in keys and "command" in keys:
        reader.add_problem(node, "give a `bot` or a `command`, not both")
        return []
    if "bot" not in keys and "command" not in keys:
        reader.add_problem(node, "this entry needs a `bot`, as in `bot: one-up`, or a `command`")
    elif "build" in keys and "command" not in keys:
        reader.add_problem(
            keys["build"], "`build` goes only with a `command`; add one, or remove `build`"
        )
    reference, name = reader.text(keys.get("bot"), "bot"), reader.text(keys.get("name"), "name")
    params = reader.mapping(keys.get("params"), "params")
    values = {key: reader.param(value) for key, value in params.items()}
    place = reader.place(node)
    if "command" in keys:
        command = _words(reader, keys["command"], "command", "[node, swift.js]")
        build = _words(reader, keys.get("build"), "build", "[javac, Steady.java]")
        if not command or ("build" in keys and not build):
            return []
        spec = program(command, reader.folder, build)
        return [Entry(replace(spec, name=name or spec.name, params=values), place)]
    if reference is None:
        return []
    if human := human_in(reference):
        if for_tournament:
            reader.add_problem(node, "a human can play only in `gops play`; remove this entry")
            return []
        if params:
            reader.add_problem(node, "a human takes no params; remove `params`")
            return []
        return [Entry(replace(human, name=name or human.name), place)]
    try:
        specs = expand(reference, reader.folder)
    except InputError as error:
        reader.add_problem(keys["bot"], str(error))
        return []
    if name and len(specs) > 1:
        reader.add_problem(
            keys["name"],
            f"'{reference}' holds {len(specs)} bots, and they cannot share one `name`; remove the "
            "`name`, or list each bot separately",
        )
        return []
    spellings = {key: spelling(value) for key, value in params.items() if is_plain(value)}
    specs = [replace(spec, params=values, spellings=spellings) for spec in specs]
    return [Entry(replace(spec, name=name or spec.name), place, reference) for spec in specs]


def _words(reader: Reader, node: Node | None, key: str, example: str) -> tuple[str, ...]:
    if node is None:
        return ()
    words = node.value if isinstance(node, SequenceNode) else [node]
    if is_blank(node) or not all(isinstance(word, ScalarNode) for word in words):
        reader.expected(node, key, f"a list of words, as in {example}")
        return ()
    try:
        command = list(map(spelling, words))
        return command_words(command if isinstance(node, SequenceNode) else command[0], key)
    except InputError as error:
        reader.add_problem(node, str(error))
        return ()


def _texts(reader: Reader, node: Node, key: str) -> list[str]:
    """Read a list of texts, or one by itself. A bad one is read as empty."""
    nodes = node.value if isinstance(node, SequenceNode) else [node]
    return [reader.text(each, key) or "" for each in nodes]


def _export(reader: Reader, keys: dict[str, Node]) -> list[BotSpec]:
    node, encoding = keys["hand-ins"], reader.text(keys.get("encoding"), "encoding")
    exports, leave_out = _texts(reader, node, "hand-ins"), []
    if "except" in keys and not is_blank(keys["except"]):
        leave_out = _texts(reader, keys["except"], "except")
    if not exports:
        reader.add_problem(node, "`hand-ins` must name at least one folder or zip")
    if encoding and not is_file_name_encoding(encoding):
        reader.expected(keys["encoding"], "encoding", "the name of an encoding, such as cp932")
        return []
    if not all([*exports, *leave_out]):
        return []
    try:
        return read_hand_ins(
            *exports, base=reader.folder, encoding=encoding or "", leave_out=leave_out
        )
    except InputError as error:
        for problem in error.problems:
            reader.add_problem(keys["except"] if isinstance(error, ExceptError) else node, problem)
        return []


def _export_path(export: str, base: Path) -> Path:
    path = base / (export if os.path.exists(base / export) else with_slashes(export))
    if not os.path.exists(path):
        near = os.listdir(path.parent) if os.path.isdir(path.parent) else []
        raise InputError(f"there is no folder or zip '{export}'{did_you_mean(path.name, near)}")
    return path


def read_hand_ins(
    *exports: str, base: Path = Path(), encoding: str = "", leave_out: Sequence[str] = ()
) -> list[BotSpec]:
    """Make an entrant of each person's latest hand-in in some folders or zips."""
    paths, bots = [_export_path(export, base) for export in exports], []
    for bot in read_exports(paths, MAX_ENTRANTS, _read_bot_yaml, encoding, leave_out):
        is_taken = human_in(bot.argument) or files_named(bot.argument, BUILT_INS)
        bots.append(replace(bot, argument=_name_with_id(bot)) if is_taken else bot)
    return bots


def with_hand_ins(settings: Settings, exports: Sequence[str]) -> Settings:
    """Add entries, so that a command line can name each hand-in."""
    found = [bot for export in exports for bot in read_hand_ins(export)]
    bots = [replace(bot, name=bot.argument) for bot in found]
    if len(exports) > 1:  # people in different exports may share a name
        bots += [replace(b, name=_name_with_id(b)) for b in found if b.hand_in and b.hand_in.id]
    return settings._replace(entries=(*settings.entries, *(Entry(bot, "") for bot in bots)))


def packaged_bot(path: str) -> BotSpec:
    """Make an entrant of a bot.yaml, or of one author's zip or folder."""
    if path.lower().endswith((".yaml", ".yml")):
        bot = _read_bot_yaml(Path(path), path)
        if isinstance(bot, FolderBot):
            shown = Path(path).parent.joinpath(bot.folder.shown).as_posix()
            bot = replace(bot, folder=bot.folder._replace(shown=shown))
        return replace(bot, argument=path)
    bot = read_one_hand_in(Path(path), _read_bot_yaml)
    entry = bot.hand_in.entry if bot.hand_in and os.path.isdir(path) else ""
    return replace(bot, argument=os.path.join(path, entry) if entry else path)


def _read_bot_yaml(file: Path, shown: str) -> BotSpec:
    """Read one entry, which may still have the `- ` or the `bots:` that it was copied with."""
    reader = Reader(Path(shown), file.absolute().parent)
    _, node = read_document(file, shown)
    if isinstance(node, MappingNode) and [key.value for key, _ in node.value] == ["bots"]:
        node = node.value[0][1]
    if isinstance(node, SequenceNode):
        if len(node.value) != 1:
            raise InputError(
                f"{reader.place(node)}: this file must hold just one entry, with a `bot` or a "
                "`command`"
            )
        (node,) = node.value
    players = _players(reader, node, _keys(reader, node, _KEYS), for_tournament=True)
    if len(players) > 1:
        reader.add_problem(
            node, f"`bot` must name one bot, not {len(players)}; give the path of one file"
        )
    if reader.problems:
        raise InputError(*reader.problems)
    spec = players[0].player
    assert isinstance(spec, BotSpec)
    return spec
