"""What a record says of its tournament, and whether the tournament is still that one."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from itertools import islice
from typing import Any

from gops.bots import champion
from gops.entrants.digests import source_digests
from gops.entrants.specs import BotSpec, ProgramBot
from gops.errors import InputError
from gops.game.contest import Player, Result, Setup
from gops.game.referee import Referee
from gops.game.substitutes import lowest_card, replaying
from gops.hosting.seating import Isolation, seat_players
from gops.records.format import encode_params, json_line, make_header
from gops.records.reader import PARSE_ERRORS, DamagedContestError, Record, damaged_header
from gops.stats.standings import Notice
from gops.tournament.schedule import Schedule

_LINES_SAMPLED, _GAMES_PER_BUILT_IN = 3000, 200
_NOT_SETTINGS = ("bots", "version", "champion")


def header_for(schedule: Schedule) -> dict[str, Any]:
    """Return all that decides a tournament's results, as it reads back from the record."""
    settings = schedule.settings
    header = make_header(
        "tournament",
        settings.setup,
        name=settings.name,
        seed=schedule.seed,
        deals=settings.deals,
        seats=settings.seats,
        pairing=settings.pairing,
        max_tables=settings.max_tables,
        limits={key: each for key, each in settings.limits._asdict().items() if each < math.inf},
        isolate=settings.isolate,
        bots=list(map(_bot_json, schedule.bots)),
    )
    if settings.sandbox:
        header["sandbox"] = True
    if settings.seats > 2:
        header["champion"] = schedule.champion_version
    return dict(json.loads(json_line(header)))


def champion_version(record: Record) -> int:
    """Return the version of `champion` that a record began with."""
    version = record.header.get("champion", 1)
    if type(version) is not int or version < 1:
        raise damaged_header(record.path)
    if version > champion.VERSION:
        raise InputError(f"{record.path} is from a newer gops, with another champion; upgrade gops")
    return version


def entrant_details(
    schedule: Schedule, skipped: dict[str, str], notices: list[Notice]
) -> dict[str, Any]:
    """Return the header's keys for `gops standings`. They decide no result, and may be absent."""
    details = {
        "ids": schedule.settings.ids,
        "skipped": skipped,
        "notices": list(map(asdict, notices)),
    }
    return {key: value for key, value in details.items() if value}


def _bot_json(bot: BotSpec) -> dict[str, Any]:
    return {
        "name": bot.name,
        "bot": list(bot.command) if isinstance(bot, ProgramBot) else bot.reference,
        "params": encode_params(bot.params),
        "sources": source_digests(bot),
    }


def differences(record: Record, schedule: Schedule) -> list[str]:
    try:
        now = header_for(schedule)
        found = list(_differences(record.header, now))
        names = [[bot["name"] for bot in each["bots"]] for each in (record.header, now)]
    except PARSE_ERRORS:
        raise damaged_header(record.path) from None
    if schedule.settings.seeding and names[0] != names[1]:
        found.append(
            f"the `seeding` comes from {schedule.settings.seeding}, which may have changed"
        )
    return found


def describe_change(was: Any, now: Any) -> str:
    return f"was {json.dumps(was)} and is now {json.dumps(now)}"


def _differences(was: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    was, now = ({"sandbox": False} | each for each in (was, now))
    for key, value in now.items():
        if isinstance(value, dict):
            for name in {**was[key], **value}:
                if was[key].get(name) != value.get(name):
                    yield f"`{name}` {describe_change(was[key].get(name), value.get(name))}"
        elif key not in _NOT_SETTINGS and json.dumps(value) != json.dumps(was[key]):
            name = key if key != "deals" else "matches" if now["target"] else "games"
            yield f"`{name}` {describe_change(was[key], value)}"
    before, after = ({bot["name"]: bot for bot in each["bots"]} for each in (was, now))
    yield from (f"the bot '{name}' is gone" for name in before if name not in after)
    yield from (f"the bot '{name}' is new" for name in after if name not in before)
    if before.keys() == after.keys() and list(before) != list(after):
        yield "the `bots` are in another order"
    for name in filter(before.__contains__, after):
        old, new = before[name], after[name]
        for key in ("bot", "params"):
            if old[key] != new[key] and json.dumps(old[key]) != json.dumps(new[key]):
                yield f"`{key}` of '{name}' {describe_change(old[key], new[key])}"
        for file in sorted({*old["sources"], *new["sources"]}):
            is_built_in = file.startswith("gops.bots.")  # records of the first release have these
            if old["sources"].get(file) != new["sources"].get(file) and not is_built_in:
                yield f"the source of '{name}' has changed: {file}"


def changed_built_ins(record: Record, schedule: Schedule) -> Iterator[str]:
    """Have each built-in play a sample of its recorded contests again, and name any that differs.

    Its bids follow from the seed and from what it is shown, so its rivals need not be run.
    """
    built_ins = {bot.name: bot for bot in schedule.bots_as_played if bot.is_built_in}
    for name in _experts_from_first_release(record, schedule):
        del built_ins[name]
        yield (
            f"the play of '{name}' has changed: with three or more players, `expert` played as "
            "`crowd` when this run began, and now plays as `champion` with `adapt: false`"
        )
    if not built_ins:
        return
    games_checked: Counter[object] = Counter()
    step = 1 + sum(1 for _ in record.lines()) // _LINES_SAMPLED
    for number, line in islice(record.lines(), 0, None, step):
        with suppress(DamagedContestError):
            stored = record.parse(number, line)
            for name in {*stored.players} & {*built_ins} - {each.bot for each in stored.faults}:
                bot = built_ins[name]
                kind = (bot.reference, repr(bot.params))
                if games_checked[kind] < _GAMES_PER_BUILT_IN:
                    games_checked[kind] += len(stored.games)
                    if not _plays_alike(bot, stored, record.setup, schedule.seeds_by_name):
                        del built_ins[name]
                        yield f"the play of '{name}' has changed (see {record.path}:{number + 1})"


def _experts_from_first_release(record: Record, schedule: Schedule) -> list[str]:
    if schedule.settings.seats == 2:
        return []
    # Only the first release gave a built-in a digest.
    return [bot["name"] for bot in record.header["bots"] if "gops.bots.expert" in bot["sources"]]


def _plays_alike(bot: BotSpec, stored: Result, setup: Setup, seeds_by_name: bool) -> bool:
    start = setup.start(len(stored.players))
    with closing(seat_players([bot], start, Isolation.WHERE_NEEDED)) as table:
        players = [
            table.players[0]
            if name == bot.name
            else replaying(stored, Player(name, lambda seat: lowest_card), show_turns=False)
            for name in stored.players
        ]
        referee = Referee(players, setup, seed_names=stored.players if seeds_by_name else None)
        return referee.play(stored.seed).games == stored.games
