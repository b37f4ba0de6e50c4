"""The commands whose output a release's samples record, and how that output is read."""

import csv
import json
import re
from typing import NamedTuple

SUBCOMMANDS = (
    *("play", "resume", "replay", "tournament", "compare"),
    *("check", "advise", "solve", "bots", "new"),
)
TOURNAMENTS = ("league", "cup", "champions")

# Stands in a stored save for the absolute path of the folder that it was made in.
FOLDER = "$FOLDER"


class Save(NamedTuple):
    """A contest with one human, who bids `first`, quits, resumes, and bids `rest`."""

    arguments: str
    first: str
    rest: str


SAVES = {
    "game": Save("human champion --cards 6 --seed 11", "6 1", "2 5 4 3"),
    "match": Save(
        "human climber step=1 'bonus={2: 1}' dice numpy_dice faulty --cards 4 --target 9 --seed 12",
        "1 2 3 4 4 3",
        "2 1" + " 1 2 3 4" * 20,
    ),
    "entrants": Save(
        "human 'Student One' 'Team Red' --config league.yaml --target 14 --from-memory",
        "5 4 3 2 1 1",
        "2 3 4 5" + " 1 2 3 4 5" * 20,
    ),
}

_POSITION = "--hand 2,4,K --opponent A,3,K --prize 9 --prizes-left 5,Q"

# New tournaments may seed their bots differently, so those here seat no bot that uses chance.
COMMANDS = {
    "play": "play dice numpy_dice climber step=2 faulty random --seed 1",
    "play-match": "play 'Team Red' dice --config league.yaml --match --seed 2",
    "play-variant": "play random one-up --prizes 3,A,4,2 --ties discard --tie-turns 1 --seed 3",
    "replay-unfinished": "replay saves/match-unfinished.jsonl",
    "replay-contest": "replay league --contest 40",
    "replay-list": "replay league --bot dice --lost --list",
    "replay-list-csv": "replay cup --list --format csv",
    "replay-csv": "replay league --bot faulty --against dice --format csv",
    "replay-review": "replay saves/game.jsonl --review",
    "replay-review-csv": "replay league --contest 1 --review --goal win --format csv",
    "replay-review-bot": "replay league --bot dice --review",
    "tournament": "tournament deterministic.yaml --jobs 1",
    "compare": "compare one-up face-value --cards 5 --seed 4 --jobs 1",
    "compare-against": "compare climber step=1 faulty --against face-value --seed 5 --jobs 1",
    "check": "check faulty one-up --config deterministic.yaml --jobs 1",
    "advise": f"advise {_POSITION} --pot 3",
    "advise-win": f"advise {_POSITION} --goal win --lead -3",
    "solve": "solve --cards 4",
    "solve-win": "solve --cards 4 --goal win",
}

# `check` seats bots that use chance, so only the keys and types of its output are promised.
TYPES_ONLY = {"check"}
EXIT_STATUS = {"check": 1}


def with_format(command):
    return command if "--format" in command else f"{command} --format json"


def parse_output(command, output):
    if "--format csv" in command:
        return list(csv.DictReader(output.splitlines()))
    return json.loads(output)


def typed_lines(bids):
    return "".join(f"{bid}\n" for bid in bids.split())


def flags_in(help_text):
    """Map each flag in a command's help to its choices, which are empty if it has none."""
    found = re.findall(r"^  (--[\w-]+)(?: [<\[](\w+(?:\|\w+)+)[>\]])?", help_text, re.MULTILINE)
    return {flag: dict.fromkeys(re.findall(r"\w+", choices), True) for flag, choices in found}
