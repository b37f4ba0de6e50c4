"""Turns a YAML file into Settings, with a list of everything that is wrong in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from yaml import MappingNode, Node

from gops.config.document import document_from_mapping, read_document
from gops.config.entries import read_entries
from gops.config.settings import DEFAULT_MATCHES, PairingName, Settings
from gops.config.values import Reader, is_blank
from gops.errors import InputError
from gops.game.contest import MAX_TARGET, Setup
from gops.game.rules import DEFAULT_TARGET, KING, MAX_SEATS, MIN_SEATS, TIE_RULES, Rules
from gops.game.seeds import MAX_SEED
from gops.hosting.limits import UNLIMITED, WHOLE_NUMBER_RANGES, Limits
from gops.hosting.sandbox import Sandbox

MAX_DEALS = 100_000_000
MAX_TABLES = 100_000

_KEYS = """name seed games matches target seats pairing seeding top max_tables rules
limits isolate sandbox bots""".split()  # noqa: SIM905


def read_settings(path: Path, *, for_tournament: bool, with_bots: bool = True) -> Settings:
    return _settings(*read_document(path), Reader(path), for_tournament, with_bots)


def settings_from(config: Mapping[str, Any]) -> Settings:
    """Read a tournament's keys from a mapping, whose paths are from the working directory."""
    return _settings(*document_from_mapping(config), Reader(None), for_tournament=True)


def _settings(
    text: str, root: Node, reader: Reader, for_tournament: bool, with_bots: bool = True
) -> Settings:
    if not isinstance(root, MappingNode):
        raise InputError(
            f"{reader.place(root)}: the file must have `key: value` lines, such as "
            "`bots: [random, one-up]`"
        )
    top = reader.mapping(root, "the file", [*_KEYS, "hand-ins"])
    top = {
        key: node for key, node in top.items() if key not in ("name", "seed") or node.value != ""
    }
    rules = reader.mapping(top.get("rules"), "rules", ["cards", "ties"])
    limits = reader.mapping(top.get("limits"), "limits", Limits._fields)

    def whole(key: str, low: int, high: int, within: dict[str, Node] = top) -> int | None:
        return reader.integer(within.get(key), key, low, high)

    target = whole("target", 1, MAX_TARGET)
    is_match = "matches" in top or "target" in top
    if "games" in top and "matches" in top:
        reader.add_problem(top["matches"], "give `games` or `matches`, not both")
    elif "games" in top and "target" in top and for_tournament:
        reader.add_problem(
            top["target"],
            "`target` is only for matches; change `games` to `matches`, or remove `target`",
        )
    games, matches = whole("games", 1, MAX_DEALS), whole("matches", 1, MAX_DEALS)
    variant = _given(
        cards=whole("cards", 1, KING, rules),
        ties=reader.choice(rules.get("ties"), "ties", TIE_RULES),
    )
    caps = _given(**{key: _limit(reader, key, node) for key, node in limits.items()})
    given = _given(
        name=reader.text(top.get("name"), "name")
        or (reader.path.stem if reader.path else "Tournament"),
        seed=None if "seed" in top and is_blank(top["seed"]) else whole("seed", 0, MAX_SEED),
        setup=Setup(Rules(**variant), (target or DEFAULT_TARGET) if is_match else None),
        deals=(matches or DEFAULT_MATCHES) if is_match else games,
        seats=whole("seats", MIN_SEATS, MAX_SEATS),
        pairing=reader.choice(top.get("pairing"), "pairing", get_args(PairingName)),
        seeding=(reader.text(top.get("seeding"), "seeding") or "").replace("\\", "/"),
        top=whole("top", MIN_SEATS, MAX_TABLES),
        max_tables=whole("max_tables", 1, MAX_TABLES),
        limits=Limits(**caps),
        stated_limits=UNLIMITED._replace(**caps),
        isolate=reader.boolean(top.get("isolate"), "isolate"),
        sandbox=Sandbox() if reader.boolean(top.get("sandbox"), "sandbox") else None,
        path=reader.path,
        text=text,
    )
    if "hand-ins" in top:
        reader.add_problem(top["hand-ins"], "`hand-ins` goes in the list of `bots`, after a '- '")
    elif "bots" not in top and with_bots:
        reader.add_problem(
            root, "there is no list of `bots`; add one, such as `bots: [random, one-up]`"
        )
    if "bots" not in top or not with_bots:
        return Settings(**given, problems=reader.problems).with_sandbox()
    problems_before = len(reader.problems)
    settings = Settings(**given, entries=read_entries(reader, top["bots"], for_tournament))
    if for_tournament:
        _check_entrant_count(
            reader, settings, top, all_found=len(reader.problems) == problems_before
        )
    return settings._replace(problems=reader.problems).with_sandbox()


def _limit(reader: Reader, key: str, node: Node) -> float | None:
    if key in WHOLE_NUMBER_RANGES:
        return reader.integer(node, key, *WHOLE_NUMBER_RANGES[key])
    return reader.seconds(node, key)


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _check_entrant_count(
    reader: Reader, settings: Settings, top: dict[str, Node], all_found: bool
) -> None:
    count, seats = len(settings.entries), settings.seats
    if all_found and count < seats:
        where = top.get("seats", top["bots"])
        reader.add_problem(
            where, f"there are more seats ({seats}) than bots ({count}); add bots, or lower `seats`"
        )
    if settings.top and settings.top < seats:
        reader.add_problem(
            top["top"], f"`top` keeps fewer bots than there are seats ({seats}); raise `top`"
        )
    if settings.pairing == "knockout":
        if seats != 2:
            reader.add_problem(
                top["seats"],
                f"a knockout has 2 seats at a table, not {seats}; remove `seats`, or choose "
                "another `pairing`",
            )
        return
    count = min(count, settings.top or count)
    fixed = 1 if settings.pairing == "gauntlet" else 0
    if settings.max_tables * (seats - fixed) < count - fixed:
        reader.add_problem(
            top["max_tables"], f"`max_tables` is too low for all {count} bots to play; raise it"
        )
