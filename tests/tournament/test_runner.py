from contextlib import closing

from gops.config.settings import Settings
from gops.entrants.references import built_in
from gops.hosting.pool import open_pool
from gops.stats.scoreboard import Scoreboard
from gops.tournament.runner import Runner
from gops.tournament.schedule import Pairing, Round, Schedule


class WinnersMeet(Pairing):
    def next_round(self, results):
        if not results.tables:
            return Round([(0, 1), (2, 3)], range(120))
        if len(results.tables) > 2:
            return None
        assert [totals.played for totals in results.tables.values()] == [120, 120]
        winners = [
            lineup[each.wins.index(max(each.wins))] for lineup, each in results.tables.items()
        ]
        return Round([tuple(winners)], range(120, 130))


def test_a_pairing_is_asked_for_each_round_with_the_whole_of_the_earlier_ones():
    bots = list(map(built_in, ["face-value", "one-up", "pot-hunter", "random"]))
    schedule, runs = Schedule(Settings(deals=130), bots, seed=1, keep_lines=True), []
    for jobs in (1, 3):
        with closing(open_pool(jobs)) as pool:
            played = Runner(pool, Scoreboard(schedule.groups)).play(WinnersMeet(), schedule.batches)
            runs.append([(batch.names, batch.deals, result.lines) for batch, result in played])
    assert runs[0] == runs[1]
    assert runs[0][-1][:2] == (("one-up", "pot-hunter"), range(120, 130))
