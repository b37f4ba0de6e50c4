"""Writes the record format, which saved games and tournaments share.

A record is JSON Lines: a header with the format's version and the setup, then one line a contest.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gops.game.contest import Result, Setup

FORMAT_VERSIONS = {"contest": 1, "tournament": 3}

_PAIRS = "<pairs>"
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def json_line(value: Any) -> bytes:
    return _ENCODER.encode(value).encode() + b"\n"


def make_header(kind: str, setup: Setup, **details: Any) -> dict[str, Any]:
    return {
        "format": "gops",
        "version": FORMAT_VERSIONS[kind],
        "kind": kind,
        "rules": {"cards": setup.rules.cards, "ties": setup.rules.ties},
        "target": setup.target,
        "prizes": setup.prizes,
        "tie_turns": setup.tie_turns,
        **details,
    }


def contest_json(result: Result) -> dict[str, Any]:
    return {
        "seed": result.seed,
        "players": result.players,
        "totals": result.totals,
        "winners": result.winners,
        "faults": [fault._asdict() for fault in result.faults],
        "games": [{"prizes": g.prizes, "bids": g.bids, "scores": g.scores} for g in result.games],
        "complete": result.complete,
    }


def public_json(result: Result) -> dict[str, Any]:
    """Like `contest_json`, but hide an unfinished contest's seed, which reveals the deck."""
    return contest_json(result) | ({} if result.complete else {"seed": None})


def contest_line(result: Result) -> bytes:
    return json_line(contest_json(result))


def encode_params(value: Any) -> Any:
    """Encode params for JSON. A mapping with keys that are not text becomes a list of pairs."""
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != _PAIRS for key in value):
            return {key: encode_params(item) for key, item in value.items()}
        return {_PAIRS: [[key, encode_params(item)] for key, item in value.items()]}
    return list(map(encode_params, value)) if isinstance(value, list) else value


def decode_params(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: decode_params(item) for key, item in value.get(_PAIRS, value.items())}
    return list(map(decode_params, value)) if isinstance(value, list) else value


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace a file so that a crash leaves either the old contents or the new."""
    temp_path = path.with_name(f".{path.name}.part")  # the next write replaces any that is left
    try:
        with temp_path.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        temp_path.replace(path)
    finally:
        temp_path.unlink(missing_ok=True)
