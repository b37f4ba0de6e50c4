"""Turns a YAML file into Settings, with a list of everything that is wrong in it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node

from gops.config.document import document_from_mapping, read_document
from gops.config.entries import read_entries
from gops.config.schema import MAX_DEALS as MAX_DEALS
from gops.config.schema import MAX_TABLES as MAX_TABLES
from gops.config.schema import FileKeys, LimitKeys, RuleKeys, given, keys_of, validated
from gops.config.settings import DEFAULT_GAMES, DEFAULT_MATCHES, Settings
from gops.config.values import Reader, is_blank
from gops.errors import InputError
from gops.game.contest import Setup
from gops.game.rules import DEFAULT_TARGET, Rules
from gops.hosting.limits import UNLIMITED, Limits
from gops.hosting.sandbox import Sandbox


def read_settings(path: Path, *, for_tournament: bool, with_bots: bool = True) -> Settings:
    return _settings(*read_document(path), Reader(path), for_tournament, with_bots)


def settings_from(config: Mapping[str, Any]) -> Settings:
    """Read a tournament's keys from a mapping, whose paths are from the working directory."""
    return _settings(*document_from_mapping(config), Reader(None), for_tournament=True)


def _settings(
    text: str, root: Node, reader: Reader, for_tournament: bool, with_bots: bool = True
) -> Settings:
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
    copied = {key: value for key, value in given(keys).items() if key in Settings._fields}
    settings = Settings(**copied, path=reader.path, text=text)._replace(
        name=keys.name or (reader.path.stem if reader.path else "Tournament"),
        setup=Setup(Rules(**given(rules)), (keys.target or DEFAULT_TARGET) if is_match else None),
        deals=(keys.matches or DEFAULT_MATCHES) if is_match else (keys.games or DEFAULT_GAMES),
        limits=Limits(**given(limits)),
        stated_limits=UNLIMITED._replace(**given(limits)),
        sandbox=Sandbox() if keys.sandbox else None,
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
    return settings._replace(problems=reader.problems).with_sandbox()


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
