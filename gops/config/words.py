"""Players as a command line gives them: each a word, followed by its params as `key=value`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gops.config.settings import Settings
from gops.entrants.references import expand, human_in, resolve
from gops.entrants.specs import BotSpec, Human
from gops.errors import InputError, did_you_mean


def settings_in(config: Path | None, may_lack_bots: bool = False) -> Settings:
    """Read the file of `--config`, if there is one, and raise its problems."""
    if not config:
        return Settings()
    from gops.config.reading import read_settings  # it would delay the first prompt

    settings = read_settings(config, for_tournament=False)
    if settings.problems and may_lack_bots:  # an author has the file, but not the export
        settings = read_settings(config, for_tournament=False, with_bots=False)
    if settings.problems:
        raise InputError(*settings.problems)
    return settings


def players_in(
    words: Sequence[str], settings: Settings, folders: bool = False
) -> list[BotSpec | Human]:
    """A word may also be a name from `settings` or, with `folders`, stand for many bots."""
    entered = {entry.player.name: entry.player for entry in settings.entries}
    players, problems = [], []
    for word, params in _grouped(words, entered):
        try:
            known = entered.get(word) or human_in(word)
            found = [known] if known else _bots(word, settings.path, folders)
            players += [_with_params(player, params) for player in found]
        except InputError as error:
            hint = "" if word in entered else did_you_mean(word, entered)
            problems.append(f"there is no player called '{word}'{hint}" if hint else str(error))
    if problems:
        raise InputError(*problems)
    return players


def is_param(word: str) -> bool:
    key, equals, _ = word.partition("=")
    return bool(equals) and key.isidentifier() and not os.path.exists(word)


def _grouped(words: Sequence[str], entered: dict[str, Any]) -> list[tuple[str, dict[str, str]]]:
    groups: list[tuple[str, dict[str, str]]] = []
    for word in words:
        key, _, value = word.partition("=")
        if not is_param(word) or word in entered:
            groups.append((word, {}))
        elif not groups:
            raise InputError(f"'{word}' is a param, so it must come after its bot")
        elif key in groups[-1][1]:
            raise InputError(f"the param '{key}' is given twice for {groups[-1][0]}; give it once")
        else:
            groups[-1][1][key] = value
    return groups


def _bots(reference: str, config: Path | None, folders: bool) -> Sequence[BotSpec | Human]:
    """A path is from the working directory; a bare name is sought beside the config first."""
    is_package = reference.lower().endswith((".yaml", ".yml", ".zip")) and os.path.isfile(reference)
    if is_package or (reference == os.curdir and not folders):
        from gops.config.reading import packaged_bot

        return [packaged_bot(reference)]
    is_path = any(sign in reference for sign in ("/", "\\", ".py"))
    base = config.absolute().parent if config and not is_path else Path.cwd()
    return expand(reference, base) if folders else [resolve(reference, base)]


def _with_params(player: BotSpec | Human, typed: dict[str, str]) -> BotSpec | Human:
    if not typed:
        return player
    if isinstance(player, Human):
        raise InputError("a human takes no params; put each `key=value` right after its bot")
    from gops.config.document import parse_param  # YAML is slow to import, and seldom needed here

    params, spellings = dict(player.params), dict(player.spellings)
    for key, text in typed.items():
        params[key], spellings[key] = parse_param(key, text)
    return replace(player, params=params, spellings=spellings)
