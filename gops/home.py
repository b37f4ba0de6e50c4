"""Where saved games, solved tables, unpacked hand-ins and a tournament's results are kept."""

import os
from pathlib import Path

TOURNAMENT_RECORD = "games.jsonl"
RESULTS = ("standings.json", "standings.csv", "report.html", "timings.csv")


def _home() -> Path:
    if chosen := os.environ.get("GOPS_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("gops", appauthor=False)


def saves_folder() -> Path:
    return _home() / "saves"


def tables_folder() -> Path:
    return _home() / "tables"


def hand_ins_folder() -> Path:
    return _home() / "hand-ins"
