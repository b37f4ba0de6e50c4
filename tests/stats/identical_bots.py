"""A tournament of copies of `random`, played in this process."""

from contextlib import closing
from dataclasses import replace

from gops import Rules
from gops.config.settings import Settings
from gops.entrants.references import built_in
from gops.game.contest import Setup
from gops.hosting.table import Table
from gops.stats.scoreboard import Scoreboard
from gops.tournament.schedule import Schedule


def identical_standings(bots, games, seed, cards=13, seats=2):
    copies = [replace(built_in("random"), name=f"Team {number}") for number in range(bots)]
    schedule = Schedule(Settings(deals=games, seats=seats, setup=Setup(Rules(cards))), copies, seed)
    scoreboard = Scoreboard(schedule.groups)
    for batch in schedule.batches(next(schedule.rounds(scoreboard))):
        with closing(Table(batch.bots, batch.setup.start(len(batch.bots)))) as table:
            scoreboard.add(batch.lineup, batch.run(table).tally)
    return schedule.standings(scoreboard, {}, {}, True)
