"""Turns a tournament file into Settings, and a bot.yaml into a bot, listing all that is wrong."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gops.config.document import (
    Reader,
    document_from_mapping,
    is_blank,
    is_plain,
    read_document,
    spelling,
)
from gops.config.schema import (
    MAX_DEALS,
    MAX_ENTRANTS,
    MAX_TABLES,
    BotKeys,
    EntryKeys,
    ExportKeys,
    FileKeys,
    LimitKeys,
    RuleKeys,
    given,
    keys_of,
    validated,
)
from gops.config.settings import DEFAULT_GAMES, DEFAULT_MATCHES, SAMPLED_TABLES, Entry, Settings
from gops.entrants.programs import command_words, program
from gops.entrants.references import BUILT_INS, expand, files_named, human_in, with_slashes
from gops.entrants.specs import BotSpec, FolderBot, Human, code_of
from gops.errors import InputError, did_you_mean, first_few
from gops.game.contest import Setup
from gops.game.rules import DEFAULT_TARGET, Rules
from gops.hosting.limits import UNLIMITED, Limits
from gops.submissions.people import log_warning
from gops.submissions.unpack import ExceptError, read_exports, read_one_hand_in


def read_settings(
    config: Path | Mapping[str, Any],
    for_tournament: bool = True,
    with_bots: bool = True,
    minutes: float | None = None,
) -> Settings:
    """A mapping's paths are from the working directory. `minutes` overrides the config's."""
    if isinstance(config, Path):
        root, reader = read_document(config), Reader(config)
    else:
        root, reader = document_from_mapping(config), Reader(None)
    if not isinstance(root, MappingNode):
        example = "`bots: [random, one-up]`"
        raise InputError(f"{reader.place(root)}: the file must have `key: value` lines: {example}")
    nodes = reader.mapping(root, "the file", [*keys_of(FileKeys), "hand-ins"])
    if "seed" in nodes and is_blank(nodes["seed"]):
        del nodes["seed"]
    if "name" in nodes and nodes["name"].value == "":
        del nodes["name"]
    keys = validated(FileKeys, nodes, reader)
    rules = validated(RuleKeys, reader.mapping(keys.rules, "rules", keys_of(RuleKeys)), reader)
    limits = validated(LimitKeys, reader.mapping(keys.limits, "limits", Limits._fields), reader)
    is_match = "matches" in nodes or "target" in nodes
    if "games" in nodes and "matches" in nodes:
        reader.add_problem(nodes["matches"], "give `games` or `matches`, not both")
    elif "games" in nodes and is_match and for_tournament:
        advice = "change `games` to `matches`, or remove `target`"
        reader.add_problem(nodes["target"], f"`target` is only for matches; {advice}")
    minutes = (minutes or keys.minutes or None) if for_tournament else None
    if minutes and keys.pairing == "knockout":
        advice = "remove `minutes` or --minutes, and set `games`"
        reader.add_problem(nodes["pairing"], f"a knockout cannot stop on time; {advice}")
    deals = MAX_DEALS if minutes else DEFAULT_MATCHES if is_match else DEFAULT_GAMES
    copied = {key: value for key, value in given(keys).items() if key in Settings._fields}
    flag = copied.pop("sandbox", None)
    settings = Settings(**copied, path=reader.path)._replace(
        name=keys.name or (reader.path.stem if reader.path else "Tournament"),
        setup=Setup(Rules(**given(rules)), (keys.target or DEFAULT_TARGET) if is_match else None),
        deals=(keys.matches if is_match else keys.games) or deals,
        deals_are_default=not (keys.matches or keys.games or minutes),
        minutes=minutes,
        max_tables=keys.max_tables or (SAMPLED_TABLES if (keys.seats or 2) > 2 else MAX_TABLES),
        limits=Limits(**given(limits)),
        stated_limits=UNLIMITED._replace(**given(limits)),
    )
    if "hand-ins" in nodes:
        reader.add_problem(nodes["hand-ins"], "`hand-ins` goes in the list of `bots`, after a '- '")
    elif with_bots and not keys.bots:
        reader.add_problem(root, "there is no list of `bots`; add one: `bots: [random, one-up]`")
    if with_bots and keys.bots:
        before = reader.problems
        settings = settings._replace(entries=read_entries(reader, keys.bots, for_tournament))
        if for_tournament:
            for key, problem in _count_problems(settings, all_found=reader.problems == before):
                reader.add_problem(nodes.get(key, keys.bots), problem)
    return settings._replace(problems=reader.problems).with_sandbox(flag)


def _count_problems(settings: Settings, all_found: bool) -> Iterator[tuple[str, str]]:
    """Yield each key that does not suit the number of entrants or seats, with its problem."""
    count, seats = len(settings.entries), settings.seats
    if all_found and count < seats:
        advice = "add bots, or lower `seats`"
        yield "seats", f"there are more seats ({seats}) than bots ({count}); {advice}"
    if settings.top and settings.top < seats:
        yield "top", f"`top` keeps fewer bots than there are seats ({seats}); raise `top`"
    count = min(count, settings.top or count)
    fixed = 1 if settings.pairing == "gauntlet" else 0
    if settings.pairing == "knockout":
        if seats != 2:
            yield "seats", f"a knockout has 2 seats at a table, not {seats}; remove `seats`"
    elif settings.max_tables * (seats - fixed) < count - fixed:
        yield "max_tables", f"`max_tables` is too low for all {count} bots to play; raise it"


def read_entries(reader: Reader, bots: Node, for_tournament: bool) -> tuple[Entry, ...]:
    if not isinstance(bots, SequenceNode | ScalarNode) or not bots.value:
        reader.expected(bots, "bots", "a list of bots, each on a line that starts with '- '")
        return ()
    nodes = bots.value if isinstance(bots, SequenceNode) else [bots]
    too_many = f"the list is over the limit of {MAX_ENTRANTS:,} entrants; enter fewer"
    if len(nodes) > MAX_ENTRANTS:
        reader.add_problem(nodes[MAX_ENTRANTS], too_many)
        return ()
    found: list[Entry] = []
    found_at: list[Node] = []
    for node in nodes:
        found += _item(reader, node, for_tournament)
        found_at += [node] * (len(found) - len(found_at))
        if len(found) > MAX_ENTRANTS:
            reader.add_problem(node, too_many)
            return ()
    found = list(_told_apart(found))
    counts = Counter(entry.player.name for entry in found)
    authors = Counter(e.player.name for e in found if getattr(e.player, "hand_in", None))
    if twice := [name for name in authors if authors[name] > 1]:
        log_warning(
            f"Entered more than once, by separate `hand-ins`: {first_few(twice)}. For "
            "each person's latest work alone, list the exports together: `hand-ins: [a, b]`."
        )
    entries: list[Entry] = []
    named: dict[str, str] = {}
    for node, entry in zip(found_at, found, strict=True):
        player, here = entry.player, entry.reference or "the entry"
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


def _told_apart(entries: list[Entry]) -> Iterator[Entry]:
    """Name the entries of one bot after the params in which they differ, unless they have names."""
    alike = defaultdict(list)
    for player, *_ in entries:
        if isinstance(player, BotSpec):
            alike[player.name, code_of(player)].append(player.params)
    for entry in entries:
        if isinstance(bot := entry.player, BotSpec) and not (entry.is_named or bot.hand_in):
            others = alike[bot.name, code_of(bot)]
            keys = [k for k in bot.params if any(e.get(k, ...) != bot.params[k] for e in others)]
            entry = entry._replace(player=_named_after(bot, keys))
        yield entry


def _named_after(bot: BotSpec, keys: Iterable[str]) -> BotSpec:
    def word(key: str) -> str:
        value = bot.params[key]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return f"{key}={bot.spellings.get(key) or text}"

    return replace(bot, name=" ".join([bot.name, *map(word, keys)]))


def _grid(reader: Reader, keys: EntryKeys, players: Sequence[BotSpec | Human]) -> list[BotSpec]:
    """Enter each bot once for each combination of the values."""
    before, axes = reader.problems, reader.mapping(keys.grid, "grid")
    bots = [player for player in players if isinstance(player, BotSpec)]
    if len(bots) < len(players):
        reader.add_problem(keys.grid, "a human takes no params; remove `grid`")
    if not axes and reader.problems == before:
        reader.expected(keys.grid, "grid", "a list of values for each param, as in {by: [1, 2]}")
    for key, axis in axes.items():
        if not isinstance(axis, SequenceNode) or not axis.value:
            reader.expected(axis, key, "a list of values, as in [1, 2], because it is in `grid`")
        elif bots and key in bots[0].params:
            reader.add_problem(axis, f"'{key}' is in both `params` and `grid`; remove one of them")
    if reader.problems != before:
        return []
    combinations = prod(len(axis.value) for axis in axes.values())
    if combinations * len(bots) * (keys.copies or 1) > MAX_ENTRANTS:
        problem = f"this `grid` is over the limit of {MAX_ENTRANTS:,} entrants; list fewer values"
        reader.add_problem(keys.grid, problem)
        return []
    return [
        _named_after(_with_params(reader, bot, dict(zip(axes, values, strict=True))), axes)
        for bot in bots
        for values in product(*(axis.value for axis in axes.values()))
    ]


def _with_params(reader: Reader, bot: BotSpec, params: dict[str, Node]) -> BotSpec:
    values = {key: reader.param(value) for key, value in params.items()}
    spellings = {key: spelling(value) for key, value in params.items() if is_plain(value)}
    return replace(bot, params={**bot.params, **values}, spellings={**bot.spellings, **spellings})


def _name_with_id(bot: BotSpec) -> str:
    return f"{bot.name} ({(bot.hand_in and bot.hand_in.id) or 'hand-in'})"


def _item(reader: Reader, node: Node, for_tournament: bool) -> list[Entry]:
    nodes = _nodes(reader, node, keys_of(EntryKeys) + keys_of(ExportKeys))
    is_export = "hand-ins" in nodes
    for key in nodes.keys() & keys_of(EntryKeys if is_export else ExportKeys):
        rule = "cannot be used with" if is_export else "goes only with"
        reader.add_problem(nodes[key], f"`{key}` {rule} `hand-ins`; check where each '- ' is")
    if is_export:
        return [Entry(spec, reader.place(node)) for spec in _export(reader, nodes)]
    keys = validated(EntryKeys, nodes, reader)
    players = _players(reader, node, nodes, keys, for_tournament)
    if "files" in nodes:
        if own := [player for player in players if isinstance(player, FolderBot)]:
            players = [replace(bot, file_patterns=keys.files) for bot in own]
        elif players:
            reader.add_problem(nodes["files"], "`files` goes only with a bot's file or a `command`")
    if "grid" in nodes:
        players = _grid(reader, keys, players)
    if keys.copies and keys.copies > 1:
        numbers = range(1, keys.copies + 1)
        players = [replace(p, name=p.name and f"{p.name} {n}") for p in players for n in numbers]
    place, is_named = reader.place(node), bool(keys.name)
    return [Entry(p, place, "" if isinstance(p, Human) else keys.bot, is_named) for p in players]


def _nodes(reader: Reader, node: Node, known: list[str]) -> dict[str, Node]:
    return reader.mapping(node, "bots", known) if isinstance(node, MappingNode) else {"bot": node}


def _players(
    reader: Reader, node: Node, nodes: dict[str, Node], keys: BotKeys, for_tournament: bool
) -> Sequence[BotSpec | Human]:
    params, human = reader.mapping(keys.params, "params"), human_in(keys.bot)
    if "bot" in nodes and keys.command:
        reader.add_problem(node, "give a `bot` or a `command`, not both")
    elif keys.command:
        command = _words(reader, keys.command, "command", "[node, swift.js]")
        build = _words(reader, keys.build, "build", "[javac, Steady.java]") if keys.build else ()
        if command and (build or not keys.build):
            spec = program(command, reader.folder, build)
            return [_with_params(reader, replace(spec, name=keys.name or spec.name), params)]
    elif "bot" not in nodes:
        reader.add_problem(node, "this entry needs a `bot`, as in `bot: one-up`, or a `command`")
    elif keys.build:
        reader.add_problem(keys.build, "`build` goes only with a `command`; add one, or remove it")
    elif human and for_tournament:
        reader.add_problem(node, "a human can play only in `gops play`; remove this entry")
    elif human and params:
        reader.add_problem(node, "a human takes no params; remove `params`")
    elif human:
        return [replace(human, name=keys.name or human.name)]
    elif keys.bot:
        try:
            bots = expand(keys.bot, reader.folder)
        except InputError as error:
            reader.add_problem(nodes["bot"], str(error))
            return []
        bots = [_with_params(reader, bot, params) for bot in bots]
        if not keys.name or len(bots) == 1:
            return [replace(bot, name=keys.name or bot.name) for bot in bots]
        problem = f"'{keys.bot}' holds {len(bots)} bots, and they cannot share one `name`"
        reader.add_problem(nodes["name"], f"{problem}; remove it, or list each bot separately")
    return []


def _words(reader: Reader, node: Node, key: str, example: str) -> tuple[str, ...]:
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


def _export(reader: Reader, nodes: dict[str, Node]) -> list[BotSpec]:
    before, keys = reader.problems, validated(ExportKeys, nodes, reader)
    if reader.problems != before:
        return []
    try:
        if not keys.exports:
            raise InputError("`hand-ins` must name at least one folder or zip")
        return read_hand_ins(
            *keys.exports, base=reader.folder, encoding=keys.encoding, leave_out=keys.leave_out
        )
    except InputError as error:
        node = nodes["except" if isinstance(error, ExceptError) else "hand-ins"]
        for problem in error.problems:
            reader.add_problem(node, problem)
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
    node = read_document(file, shown)
    if isinstance(node, MappingNode) and [key.value for key, _ in node.value] == ["bots"]:
        node = node.value[0][1]
    if isinstance(node, SequenceNode):
        if len(node.value) != 1:
            raise InputError(f"{reader.place(node)}: this file must hold just one entry")
        (node,) = node.value
    nodes = _nodes(reader, node, keys_of(BotKeys))
    bots = _players(reader, node, nodes, validated(BotKeys, nodes, reader), for_tournament=True)
    if len(bots) > 1:
        reader.add_problem(node, f"`bot` must name one bot, not {len(bots)}; name one file")
    if reader.problems:
        raise InputError(*reader.problems)
    assert isinstance(bots[0], BotSpec)
    return bots[0]
